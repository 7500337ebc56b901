//! The requests that the controller certainly makes of AWS, for its release, its settings and the classes.

use crate::base::source::Span;
use crate::facts::provider::aws::iam::{self, CONTROLLER_NEEDS, Need, Occasion, Subject};
use crate::facts::provider::controller::{
    CLUSTER_ENDPOINT, CLUSTER_NAME, INTERRUPTION_QUEUE, ISOLATED_VPC, Variable, ZONAL_SHIFT,
};
use crate::k8s::object::Kind;
use crate::k8s::provider::{Release, Releases};
use crate::k8s::requirement::Operator;
use crate::model::cloud::rights::{Request, Resource};
use crate::model::cloud::{ControllerPlace, Name, Role, Tags};
use crate::model::controller::{Controller, parse_bool};
use crate::model::{AmiFamily, Class, Cluster, Pool, Setting};
use crate::yaml::UNKNOWN;

/// The releases that have EC2NodeClass.
const WITH_CLASSES: Releases = Releases::since(0, 32);

pub(super) struct Caller<'a> {
    /// `None` where the repo does not show how it is installed.
    pub controller: Option<Controller<'a>>,
    /// It is one of these.
    releases: Releases,
    cluster: &'a Cluster<'a>,
    classes: Vec<&'a Class<'a>>,
    /// The repo has no class, and the controller's policy shows that classes elsewhere have a `role`.
    is_meant_to_make_profiles: bool,
    /// Stands for the place of what has none.
    span: Span,
}

/// A setting that names something, also where only a part of the name is known.
pub(super) fn setting(controller: Controller, variable: Variable) -> Option<Name> {
    match controller.setting(variable) {
        Setting::Set(text) => Some(text.into()),
        Setting::Unset => None,
        Setting::Unknown => {
            let written = controller.install.values().at_path(variable.value?).template()?;
            let is_the_value =
                controller.has(variable) && matches!(controller.install.env(variable.name), Setting::Unset);
            Some(Name::from(written)).filter(|name| is_the_value && name.has_known_part())
        }
    }
}

impl<'a> Caller<'a> {
    /// `None` where nothing shows that Karpenter's own controller runs.
    pub fn of(controller: Option<Controller<'a>>, role: &Role, cluster: &'a Cluster<'a>) -> Option<Self> {
        let classes: Vec<_> = cluster.classes.iter().filter(|class| class.ec2().is_some()).collect();
        let first = classes.first().map(|class| class.object);
        let span = controller.map(|it| it.install.span()).or(first.map(|object| object.name_span()));
        let span = span.or(matches!(cluster.cloud.controller, ControllerPlace::Elsewhere).then_some(role.span))?;
        let is_meant_to_make_profiles = classes.is_empty() && is_meant_to_make_profiles(role, cluster);
        let pinned = first.map(|object| object.target).filter(|it| it.pinned && controller.is_none());
        let releases = match controller.and_then(|it| it.release).map(|it| it.value).or(pinned.map(|it| it.release)) {
            Some(release) => Releases { first: release, last: release },
            None if classes.iter().any(|class| class.object.kind == Kind::Ec2NodeClass) => WITH_CLASSES,
            None if is_meant_to_make_profiles => WITH_CLASSES,
            None => Releases::ALL,
        };
        Some(Self { controller, releases, cluster, classes, is_meant_to_make_profiles, span })
    }

    pub fn release(&self) -> Option<Release> {
        (self.releases.first == self.releases.last).then_some(self.releases.first)
    }

    /// Each request, with the need that it serves.
    pub fn requests(&self) -> Vec<(&'static Need, Request<'static>)> {
        // Without a class, what holds for any.
        let classes: Vec<_> =
            if self.classes.is_empty() { vec![None] } else { self.classes.iter().copied().map(Some).collect() };
        let mut requests = Vec::new();
        for need in CONTROLLER_NEEDS.iter().filter(|need| self.is_in(need.releases)) {
            let classes = classes.iter().filter(|class| self.has(need.occasion, **class));
            for (action, subject) in
                need.actions.iter().flat_map(|action| need.subjects.iter().map(move |it| (action, *it)))
            {
                let distinct = classes.clone().take(if depends_on_class(subject) { usize::MAX } else { 1 });
                requests.extend(distinct.map(|class| (need, self.request(action, subject, *class))));
            }
        }
        requests
    }

    fn is_in(&self, releases: Releases) -> bool {
        releases.contains(self.releases.first) && releases.contains(self.releases.last)
    }

    fn may_be_in(&self, releases: Releases) -> bool {
        releases.first <= self.releases.last && self.releases.first <= releases.last
    }

    fn setting(&self, variable: Variable) -> Option<Name> {
        setting(self.controller?, variable)
    }

    fn is_unset(&self, variable: Variable) -> bool {
        self.controller.is_some_and(|it| it.install.is_complete() && matches!(it.setting(variable), Setting::Unset))
    }

    fn switch(&self, variable: Variable) -> Option<bool> {
        if self.is_unset(variable) { Some(false) } else { parse_bool(&self.setting(variable)?.text) }
    }

    fn has(&self, occasion: Occasion, class: Option<&Class>) -> bool {
        let spec = class.and_then(Class::ec2);
        match occasion {
            Occasion::Always => true,
            Occasion::MakesProfiles => {
                self.is_meant_to_make_profiles
                    || spec.is_some_and(|spec| spec.role().template().is_some_and(|it| !it.value.is_empty()))
            }
            Occasion::ReadsQueue => self.setting(INTERRUPTION_QUEUE).is_some(),
            Occasion::ResolvesImages => {
                class.and_then(image_path).is_some()
                    || spec.is_some_and(|spec| {
                        spec.ami_terms().iter().any(|it| it.alias().is_set() || it.ssm_parameter().is_set())
                    })
            }
            Occasion::ReadsPrices => self.switch(ISOLATED_VPC) == Some(false),
            Occasion::ReachesIam => self.switch(ISOLATED_VPC) != Some(true),
            Occasion::FindsEndpoint => self.is_unset(CLUSTER_ENDPOINT),
            Occasion::BootsAl2023 => class.and_then(Class::ami_family).is_some_and(|it| it.value == AmiFamily::Al2023),
            Occasion::SelectsReservations => spec.is_some_and(|spec| spec.reservation_terms().iter().len() > 0),
            Occasion::UsesPlacementGroups => spec.is_some_and(|spec| spec.placement_group().is_set()),
            Occasion::LaunchesSpot => spec.is_some() && self.cluster.pools.iter().any(asks_for_spot),
            Occasion::ShiftsZones => self.switch(ZONAL_SHIFT) == Some(true),
        }
    }

    fn cluster_name(&self) -> Name {
        // Without the setting, the name in Terraform may be a default that nobody applies.
        self.setting(CLUSTER_NAME).unwrap_or_else(|| Name::new(UNKNOWN, self.span))
    }

    fn request(&self, action: &'static str, subject: Subject, class: Option<&Class>) -> Request<'static> {
        let cluster = self.cluster_name().text;
        let ec2 = |kind: &str| Resource::At("ec2", format!("{kind}/*"));
        let of_launch = || self.tags(class, &["karpenter.sh/nodepool"]);
        let of_instance = || self.tags(class, &["karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "Name", "aws:*"]);
        let of_profile = || self.tags(class, &["topology.kubernetes.io/region"]);
        let profile = || Resource::Named("iam", format!("instance-profile/{cluster}_*"));
        let (resource, resource_tags, request_tags) = match subject {
            Subject::Account => (Resource::Account, None, None),
            Subject::Any => (Resource::Unknown, None, None),
            Subject::New(kind) => (ec2(kind), None, of_launch()),
            Subject::Own(kind @ "instance") => (ec2(kind), of_instance(), None),
            Subject::Own(kind) => (ec2(kind), of_launch(), None),
            Subject::Shared(kind) => (ec2(kind), None, None),
            Subject::JoinedInstance => (ec2("instance"), of_instance(), None),
            Subject::NewProfile if self.is_in(iam::PROFILES_HAVE_PATHS) => {
                (Resource::At("iam", format!("instance-profile/karpenter/*/{cluster}/*")), None, of_profile())
            }
            Subject::NewProfile => (profile(), None, of_profile()),
            Subject::OwnProfile => (profile(), of_profile(), None),
            Subject::AnyProfile => (profile(), None, None),
            Subject::Queue => {
                let queue = self.setting(INTERRUPTION_QUEUE);
                (queue.map(|queue| Resource::Named("sqs", queue.text.into())).unwrap_or_default(), None, None)
            }
            Subject::Cluster => (Resource::Named("eks", format!("cluster/{cluster}")), None, None),
            Subject::Images => {
                let path = class.and_then(image_path).map(|path| format!("parameter/aws/service/{path}/*"));
                (path.map(Resource::PublicParameter).unwrap_or_default(), None, None)
            }
        };
        let mut keys = Vec::new();
        if subject == Subject::JoinedInstance {
            keys.push(("ec2:CreateAction", None));
        }
        let region = self.cluster.cloud.cluster().and_then(|made| made.region.as_ref()?.known());
        if let Some(region) = region.filter(|_| action.starts_with("ec2:")) {
            keys.push(("aws:RequestedRegion", Some(region.to_owned())));
        }
        Request { action, resource, resource_tags, request_tags, keys }
    }

    /// The tags of what it makes for a class, with `more` of any value.
    fn tags(&self, class: Option<&Class>, more: &[&str]) -> Option<Tags> {
        let class = class.filter(|class| class.object.kind == Kind::Ec2NodeClass && !class.object.partial)?;
        let (cluster, any) = (self.cluster_name(), Name::new(UNKNOWN, self.span));
        let mut tags = Tags { is_open: class.tags().is_open() || class.tags().is_unknown(), ..Tags::default() };
        for (key, value) in class.tags().iter() {
            tags = tags.with(key.value, value.template().map_or_else(|| any.clone(), Name::from));
        }
        for key in more.iter().chain(&["karpenter.k8s.aws/ec2nodeclass"]) {
            tags = tags.with(key, any.clone());
        }
        for (key, _) in iam::CLUSTER_NAME_TAGS.iter().filter(|(_, releases)| self.may_be_in(*releases)) {
            tags = tags.with(key, cluster.clone());
        }
        Some(tags.with(&format!("kubernetes.io/cluster/{}", cluster.text), Name::new("owned", self.span)))
    }
}

fn is_meant_to_make_profiles(role: &Role, cluster: &Cluster) -> bool {
    let rights = cluster.cloud.rights_of(role);
    // A well-known module allows that whatever the classes are.
    let written = rights.policies.iter().filter(|policy| policy.span != role.span);
    let mut allowed = written.flat_map(|policy| &policy.statements).filter(|it| !it.denies);
    allowed
        .any(|it| !it.actions.is_negated && it.actions.listed.iter().any(|it| it.text == "iam:CreateInstanceProfile"))
}

fn depends_on_class(subject: Subject) -> bool {
    use Subject::*;
    matches!(subject, New(_) | Own(_) | JoinedInstance | NewProfile | OwnProfile | Images)
}

/// Where under `/aws/service` the class's images are looked up, if it takes those that AWS publishes.
fn image_path(class: &Class) -> Option<&'static str> {
    match class.published_family()?.value {
        AmiFamily::Al2 | AmiFamily::Al2023 => Some("eks/optimized-ami"),
        AmiFamily::Bottlerocket => Some("bottlerocket"),
        AmiFamily::Windows2019 | AmiFamily::Windows2022 | AmiFamily::Windows2025 => Some("ami-windows-latest"),
        AmiFamily::Ubuntu => Some("canonical"),
        AmiFamily::Custom => None,
    }
}

fn asks_for_spot(pool: &Pool) -> bool {
    let mut lists = pool
        .requirements
        .iter()
        .filter(|it| it.key == "karpenter.sh/capacity-type" && it.operator == Some(Operator::In));
    lists.any(|listed| listed.values.iter().any(|value| value.value == "spot"))
}
