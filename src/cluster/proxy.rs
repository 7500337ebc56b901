//! Which proxy leads to the API server, chosen as kubectl chooses it.

use std::net::IpAddr;

use ipnet::IpNet;

/// The kubeconfig's `proxy-url` holds whatever `NO_PROXY` says.
pub(super) fn choose(configured: Option<String>, scheme: &str, host: &str, port: Option<u16>) -> Option<String> {
    let variable = |name: &str| {
        let spellings = [name.to_uppercase(), name.to_owned()];
        spellings.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let port = port.unwrap_or(if scheme == "https" { 443 } else { 80 });
    let is_direct = is_exempt(&variable("no_proxy").unwrap_or_default(), host, port);
    let proxy = configured.or_else(|| variable(&format!("{scheme}_proxy")).filter(|_| !is_direct))?;
    Some(match proxy.split_once("://") {
        None => format!("http://{proxy}"),
        Some(("socks5h", rest)) => format!("socks5://{rest}"),
        Some(_) => proxy,
    })
}

/// This machine is always exempt. An item that is empty or makes no sense is passed over.
fn is_exempt(no_proxy: &str, host: &str, port: u16) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let names_it = |item: &str| {
        if let Ok(network) = item.parse::<IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let (name, listed_port) = match item.rsplit_once(':') {
            Some((name, port)) if item.parse::<IpAddr>().is_err() => (name.trim_matches(['[', ']']), Some(port)),
            _ => (item, None),
        };
        // A bare domain stands for itself and what is under it. After `.` or `*.` it stands only for what is under it.
        let is_named = match (address, name.strip_prefix("*.").or(name.strip_prefix('.'))) {
            (Some(address), _) => name.parse() == Ok(address),
            (None, Some(parent)) => host.ends_with(&format!(".{parent}")),
            (None, None) => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
        };
        item == "*" || is_named && listed_port.is_none_or(|listed| listed == port.to_string())
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || no_proxy.to_lowercase().split(',').map(str::trim).any(names_it)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (no_proxy, host, expected) in [
            (",, Example.com ,", "api.example.com", true),
            ("example.com", "example.com", true),
            ("example.com", "badexample.com", false),
            (".example.com", "example.com", false),
            ("*.example.com", "api.example.com", true),
            ("example.com:443", "api.example.com", true),
            ("example.com:6443", "api.example.com", false),
            ("not a host,*", "10.0.0.1", true),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("10.1.2.3:443", "10.1.2.3", true),
            ("2.3", "10.1.2.3", false),
            ("fd00::1", "[fd00::1]", true),
            ("[fd00::1]:443", "[fd00::1]", true),
            ("", "example.com.", false),
        ] {
            assert_eq!(is_exempt(no_proxy, host, 443), expected, "{no_proxy}: {host}");
        }
    }
}
