//! Values of a chart that go nowhere.

use crate::diagnostic::rule::rules;

rules! {
    /// A chart's value is never read, and a template of a pool or a class reads a name that is a slip away.
    ///
    /// Helm says nothing of a key that no template reads. The template gets its default or nothing, so a setting is
    /// lost, or a pool that is meant to be switched on is never deployed.
    UNREAD_VALUE = "references/unread-value", Warning, Runtime,
    bad: "
        # file: chart/Chart.yaml
        {apiVersion: v2, name: nodes, version: 1.0.0}
        # file: chart/values.yaml
        enabeld: true
        # file: chart/templates/class.yaml
        {{- if .Values.enabled }}
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}
        {{- end }}",
    good: "
        # file: chart/Chart.yaml
        {apiVersion: v2, name: nodes, version: 1.0.0}
        # file: chart/values.yaml
        enabled: true
        # file: chart/templates/class.yaml
        {{- if .Values.enabled }}
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}
        {{- end }}";
}
