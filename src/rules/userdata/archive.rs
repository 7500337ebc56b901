//! MIME archives: their structure, and whether each part's type fits what it holds.

use super::{UserData, node_config, script, wrong_format};
use crate::base::suggest;
use crate::diagnostic::rule::{Severity, rules};
use crate::model::AmiFamily;
use crate::model::userdata::format::Format;
use crate::model::userdata::mime::{self, Archive, MimeError, Part, Problem};
use crate::model::userdata::node_config::MEDIA_TYPE;
use crate::model::userdata::text::{code_lines, has_template_lines, lines_in};
use crate::yaml::placeholder;

macro_rules! archive {
    ($type:literal, $end:literal) => {
        concat!(
            "# EC2NodeClass spec\nuserData: |\n  MIME-Version: 1.0\n  Content-Type: multipart/mixed; boundary=\"CUT\"\n\n",
            "  --CUT\n  Content-Type: ", $type, "\n\n  #!/bin/bash\n  echo hello\n", $end
        )
    };
}

rules! {
    /// A MIME archive in userData is malformed.
    ///
    /// Karpenter takes the archive apart to add its own part. Most faults stop it from launching any node. If no line
    /// matches the boundary it finds no parts, and launches nodes without the userData.
    MIME = "userdata/mime", Error, Runtime, nature: KeepsNodesOut,
    bad: archive!("text/x-shellscript", ""),
    good: archive!("text/x-shellscript", "  --CUT--\n");

    /// A part of a MIME archive has a type under which nothing reads what it holds.
    ///
    /// nodeadm reads only `application/node.eks.aws`, and cloud-init only its own types, such as `text/x-shellscript`.
    PART_TYPE = "userdata/part-type", Warning, Runtime, nature: KeepsNodesOut,
    bad: archive!("text/x-shell", "  --CUT--\n"),
    good: archive!("text/x-shellscript", "  --CUT--\n");
}

const SCRIPT_TYPES: [&str; 6] = [
    "text/x-shellscript",
    "text/x-shellscript-per-boot",
    "text/x-shellscript-per-instance",
    "text/x-shellscript-per-once",
    "text/cloud-boothook",
    "text/plain",
];
const OTHER_TYPES: [&str; 10] = [
    MEDIA_TYPE,
    "text/cloud-config",
    "text/cloud-config-archive",
    "text/cloud-config-jsonp",
    "text/jinja2",
    "text/part-handler",
    "text/upstart-job",
    "text/x-include-once-url",
    "text/x-include-url",
    "text/x-not-multipart",
];

pub(super) fn unrecognised(data: &mut UserData) {
    let message =
        "Karpenter does not recognise this userData as a MIME archive, so it passes the whole text on as one script";
    let help = "start userData with exactly `MIME-Version:` or `Content-Type:`";
    data.add(MIME.at(data.first_line(data.whole()), message).related(data.key, "in this userData").help(help));
}

pub(super) fn check(data: &mut UserData) {
    match mime::parse(data.text()) {
        Ok(archive) => {
            check_outside(data, &archive);
            for part in &archive.parts {
                check_part(data, part);
            }
        }
        Err(error)
            if has_template_lines(data.text())
                || placeholder::contains(&data.text()[error.at.clone()]) && error.problem != Problem::Unclosed =>
        {
            data.unrendered = true;
        }
        Err(error) => malformed(data, &error),
    }
}

fn malformed(data: &mut UserData, MimeError { at, problem }: &MimeError) {
    let help = match problem {
        Problem::LeadingSpace => "start with the header, on the first line and not indented",
        Problem::NotAHeader => "leave an empty line after the headers",
        Problem::NoContentType | Problem::NotMultipart | Problem::NoBoundary | Problem::BadContentType => {
            "write `Content-Type: multipart/mixed; boundary=\"NAME\"` right after `MIME-Version`"
        }
        Problem::MixedLineEnds => "save the whole of userData with LF line ends",
        Problem::ControlCharacter => "remove the character",
        Problem::LongLine => "remove the text before the first `--BOUNDARY` line",
        Problem::QuotedPrintable => "remove the `Content-Transfer-Encoding` header",
        Problem::BoundaryUnused(_) => {
            "start each part with an unindented line `--BOUNDARY`, where BOUNDARY is the one that the Content-Type names"
        }
        Problem::BadDelimiter | Problem::Unclosed => {
            "end the archive with the line `--BOUNDARY--`, where BOUNDARY is the one that its Content-Type names"
        }
    };
    let outcome = if matches!(problem, Problem::BoundaryUnused(_)) {
        "nodes start without any of it"
    } else {
        "Karpenter launches no node"
    };
    let mut finding =
        MIME.at(data.source.span_of(at.clone()), format!("the MIME archive is malformed, so {outcome}: {problem}"));
    if let Problem::BoundaryUnused(Some(other)) = problem {
        finding = finding.related(data.source.span_of(other.clone()), "this is not that boundary");
    }
    data.add(finding.related(data.key, "in this userData").help(help));
}

fn check_outside(data: &mut UserData, archive: &Archive) {
    let [preamble, epilogue] = archive.outside.clone();
    let is_part = |text: &str| {
        ["#!", "--", "Content-Type:", "apiVersion:"].iter().any(|start| text.trim_start().starts_with(start))
    };
    let before = lines_in(data.text(), preamble).find(|line| is_part(line.text));
    let after = code_lines(data.text(), epilogue).next();
    for (line, place) in
        [(before, "before the first `--BOUNDARY` line"), (after, "after the closing `--BOUNDARY--` line")]
    {
        let Some(line) = line.filter(|line| !has_template_lines(line.text)) else { continue };
        let finding = MIME.at(
            data.source.span_of(line.range()),
            format!("this line of userData is ignored, because it comes {place}"),
        );
        data.add(
            finding
                .severity(Severity::Warning)
                .help("start every part with `--BOUNDARY`, and write `--BOUNDARY--` once, at the end"),
        );
    }
}

fn check_part(data: &mut UserData, part: &Part) {
    let (body, on_al2023) = (part.body.clone(), data.family.value == AmiFamily::Al2023);
    if let Some(swallowed) = part.header("apiVersion") {
        let finding = MIME.at(
            data.source.span_of(swallowed.at.clone()),
            "Karpenter reads this line as a MIME header, so the NodeConfig is lost",
        );
        return data.add(finding.help("leave an empty line after the part's headers"));
    }
    let header = part.header("Content-Type");
    if header.is_some_and(|header| placeholder::contains(&header.value)) {
        return;
    }
    let media_type = header.map_or_else(|| "text/plain".into(), mime::Header::media_type);
    let at = data.source.span_of(header.map_or(&part.delimiter, |header| &header.at).clone());
    let content = data.first_line(body.clone());
    let mut mistyped = |severity, message: &str, help: &str| {
        data.findings
            .push(PART_TYPE.at(at, message).severity(severity).related(content, "the part's content").help(help));
    };
    let format = Format::of(&data.source.text[body.clone()]);
    let declares_base64 =
        part.header("Content-Transfer-Encoding").is_some_and(|header| header.value.eq_ignore_ascii_case("base64"));
    let is_script = SCRIPT_TYPES.contains(&media_type.as_str());
    match (media_type == MEDIA_TYPE, format) {
        _ if on_al2023 && header.is_some_and(|header| header.parameters().is_none()) => {
            mistyped(
                Severity::Error,
                "nodeadm cannot parse this Content-Type, so the node never joins",
                "write `type/subtype; name=\"value\"`",
            );
        }
        (true, _) if !on_al2023 => mistyped(
            Severity::Warning,
            "only AL2023 reads a NodeConfig, so this part has no effect",
            "use AL2023, or a script",
        ),
        // nodeadm decodes base64 itself.
        (true, Format::Base64) => {}
        (true, Format::Script | Format::CloudConfig | Format::Toml | Format::PowerShell) => {
            let message = format!(
                "this part is {format} but its Content-Type makes nodeadm read it as a NodeConfig, so the node never joins"
            );
            mistyped(Severity::Error, &message, "a script has the type `text/x-shellscript`");
        }
        (true, _) => node_config::check(data, body),
        (false, Format::NodeConfig) if on_al2023 => {
            mistyped(
                Severity::Error,
                "nodeadm does not read a NodeConfig with this Content-Type, so it has no effect",
                &format!("write `Content-Type: {MEDIA_TYPE}`"),
            );
        }
        (false, _) if declares_base64 && on_al2023 => {
            mistyped(
                Severity::Error,
                "Karpenter drops Content-Transfer-Encoding on AL2023, so this part is never decoded",
                "write it as plain text",
            );
        }
        (false, _) if declares_base64 => {}
        (false, Format::Base64) => wrong_format::already_encoded(data, body, Severity::Warning),
        (false, Format::NodeConfig | Format::Toml | Format::PowerShell) if is_script => {
            wrong_format::report(data, body, format)
        }
        (false, Format::Script) if media_type == "text/cloud-config" => {
            mistyped(
                Severity::Warning,
                "this part is a script but its type is cloud-config, so it is not run",
                "use `text/x-shellscript`",
            );
        }
        _ if is_script || media_type == "text/cloud-config" => script::check(data, body),
        _ if OTHER_TYPES.contains(&media_type.as_str())
            || media_type.starts_with("multipart/")
            || media_type.contains("gzip") => {}
        _ => {
            let meant =
                suggest::nearest(&media_type, SCRIPT_TYPES.into_iter().chain(OTHER_TYPES)).unwrap_or(SCRIPT_TYPES[0]);
            mistyped(
                Severity::Warning,
                "nothing on the node reads a part with this Content-Type, so it is skipped",
                &format!("did you mean `{meant}`?"),
            );
        }
    }
}
