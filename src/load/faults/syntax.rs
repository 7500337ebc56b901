//! Text that kubectl cannot read, or reads otherwise than it looks.

use crate::diagnostic::rule::rules;

rules! {
    /// A manifest is not valid YAML or JSON.
    ///
    /// Only files that have to do with node provisioning are reported. Any broken document in one counts, since it
    /// stops kubectl and Kustomize. The file's other documents are still checked.
    SYNTAX = "yaml/syntax", Error, Apply,
    bad: "
        # NodePool spec
        limits: {cpu: 100",
    good: "
        # NodePool spec
        limits: {cpu: 100}";

    /// A key is set twice in one map.
    ///
    /// kubectl keeps the last value and drops the first without a word. Kustomize and Flux refuse the file.
    DUPLICATE_KEY = "yaml/duplicate-key", Warning, Runtime,
    bad: "
        # NodePool spec
        weight: 10
        weight: 20",
    good: "
        # NodePool spec
        weight: 20";

    /// Text follows the end of a document, where kubectl does not read it.
    ///
    /// A line that is indented less than the first one ends the document, and so does `...`.
    IGNORED_TEXT = "yaml/ignored-text", Warning, Runtime,
    bad: "
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: a}}
        ...
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: b}}",
    good: "
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: a}}
        ---
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: b}}";
}
