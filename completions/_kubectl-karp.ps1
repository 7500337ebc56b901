
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'kubectl-karp' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'kubectl-karp'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'kubectl-karp' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('lint', 'lint', [CompletionResultType]::ParameterValue, 'Check files, folders or standard input')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Show what each NodePool can launch and will cost, where a workload lands, or an InstanceGroup''s effective spec')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Compare with the live cluster, or with a git revision, and say what is replaced, what holds that back, and what it costs')
            [CompletionResult]::new('scopes', 'scopes', [CompletionResultType]::ParameterValue, 'List the clusters that the repo deploys to, and what each is made of')
            [CompletionResult]::new('migrate', 'migrate', [CompletionResultType]::ParameterValue, 'Convert v1beta1 pools and classes, and Provisioners with their AWSNodeTemplates, to v1')
            [CompletionResult]::new('kwok', 'kwok', [CompletionResultType]::ParameterValue, 'Write the KWOK instance types and manifests that simulate these pools')
            [CompletionResult]::new('rules', 'rules', [CompletionResultType]::ParameterValue, 'List the rules, or explain one with a bad and a good example')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'List the bundled schemas, or export them for an editor')
            [CompletionResult]::new('catalog', 'catalog', [CompletionResultType]::ParameterValue, 'Import or export a catalog of instance types, for `--instance-types`')
            [CompletionResult]::new('completion', 'completion', [CompletionResultType]::ParameterValue, 'Print a completion script for `kubectl-karp`')
            [CompletionResult]::new('lsp', 'lsp', [CompletionResultType]::ParameterValue, 'Serve findings, completion and hints to an editor, by the Language Server Protocol on standard input and output')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;lint' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format of standard output')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format of standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write a report to a file, as in `--report sarif=karp.sarif`')
            [CompletionResult]::new('--select', '--select', [CompletionResultType]::ParameterName, 'Report only these rule ids or categories')
            [CompletionResult]::new('--ignore', '--ignore', [CompletionResultType]::ParameterName, 'Do not report these rule ids or categories')
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'The lowest severity that makes the exit code 1. Only `never` also passes a run that could not look at a pool')
            [CompletionResult]::new('--baseline', '--baseline', [CompletionResultType]::ParameterName, 'Hide the findings and skips that this file holds. Default: the config''s')
            [CompletionResult]::new('--base', '--base', [CompletionResultType]::ParameterName, 'Check only what changed since this git revision, and what that breaks')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider. Default: from each object''s node class')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the config''s, else what the repo pins, else the newest that fits')
            [CompletionResult]::new('--kubernetes-version', '--kubernetes-version', [CompletionResultType]::ParameterName, 'The cluster''s Kubernetes version, for the AMI families that it no longer has')
            [CompletionResult]::new('--crds', '--crds', [CompletionResultType]::ParameterName, 'Validate against these CRDs, a file or a folder, instead of the bundled schemas')
            [CompletionResult]::new('--instance-types', '--instance-types', [CompletionResultType]::ParameterName, 'Use this catalog: an imported one, or a KWOK instance-types file')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config. Default: the nearest .karp.yaml')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'A value for a placeholder such as ${NAME}')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or the pod''s service account')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig''s context')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for each request, such as 10s or 1m. 0 waits for ever')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--fail-on-skip', '--fail-on-skip', [CompletionResultType]::ParameterName, 'Exit with 1 when anything but a placeholder was not checked')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors, warnings, and the files that were not checked')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors, warnings, and the files that were not checked')
            [CompletionResult]::new('--notes', '--notes', [CompletionResultType]::ParameterName, 'Show each note with its source lines. By default, a rule''s notes take one line')
            [CompletionResult]::new('--statistics', '--statistics', [CompletionResultType]::ParameterName, 'Print only how often each rule fired, the most severe first')
            [CompletionResult]::new('--update-baseline', '--update-baseline', [CompletionResultType]::ParameterName, 'Write today''s findings and skips to the baseline')
            [CompletionResult]::new('--fix', '--fix', [CompletionResultType]::ParameterName, 'Make the fixes that are certain')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'With --fix, print the edits instead of making them. Exits with 1 if there are any')
            [CompletionResult]::new('--tracked-only', '--tracked-only', [CompletionResultType]::ParameterName, 'With --base, leave out the files that git does not track, as a commit does')
            [CompletionResult]::new('--cluster', '--cluster', [CompletionResultType]::ParameterName, 'Take the CRDs, the release and missing classes, pools and defaults from the cluster')
            [CompletionResult]::new('--remote-bases', '--remote-bases', [CompletionResultType]::ParameterName, 'Let Kustomize fetch remote bases')
            [CompletionResult]::new('--remote-charts', '--remote-charts', [CompletionResultType]::ParameterName, 'Let Helm pull the charts that deployers name in registries, and render them')
            [CompletionResult]::new('--no-context', '--no-context', [CompletionResultType]::ParameterName, 'Read only the named files, not the rest of their scope')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;explain' {
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider. Default: from each object''s node class')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the config''s, else what the repo pins, else the newest that fits')
            [CompletionResult]::new('--kubernetes-version', '--kubernetes-version', [CompletionResultType]::ParameterName, 'The cluster''s Kubernetes version, for the AMI families that it no longer has')
            [CompletionResult]::new('--crds', '--crds', [CompletionResultType]::ParameterName, 'Validate against these CRDs, a file or a folder, instead of the bundled schemas')
            [CompletionResult]::new('--instance-types', '--instance-types', [CompletionResultType]::ParameterName, 'Use this catalog: an imported one, or a KWOK instance-types file')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config. Default: the nearest .karp.yaml')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'A value for a placeholder such as ${NAME}')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Explain only this object, such as `NodePool/gpu`')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--now', '--now', [CompletionResultType]::ParameterName, 'The time at which a dump of a cluster was made, such as 2026-03-01T09:30:00Z. Default: now')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or the pod''s service account')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig''s context')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for each request, such as 10s or 1m. 0 waits for ever')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--remote-bases', '--remote-bases', [CompletionResultType]::ParameterName, 'Let Kustomize fetch remote bases')
            [CompletionResult]::new('--remote-charts', '--remote-charts', [CompletionResultType]::ParameterName, 'Let Helm pull the charts that deployers name in registries, and render them')
            [CompletionResult]::new('--no-context', '--no-context', [CompletionResultType]::ParameterName, 'Read only the named files, not the rest of their scope')
            [CompletionResult]::new('--savings', '--savings', [CompletionResultType]::ParameterName, 'Find the edits to the pools that lower their cost, each with a patch')
            [CompletionResult]::new('--cluster', '--cluster', [CompletionResultType]::ParameterName, 'Read the live cluster, and say why each pending pod has no node and why each node stays')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;diff' {
            [CompletionResult]::new('--base', '--base', [CompletionResultType]::ParameterName, 'Compare with this git revision instead of a cluster')
            [CompletionResult]::new('--upgrade-karpenter', '--upgrade-karpenter', [CompletionResultType]::ParameterName, 'Plan an upgrade of Karpenter to this version, with nothing edited')
            [CompletionResult]::new('--upgrade-kubernetes', '--upgrade-kubernetes', [CompletionResultType]::ParameterName, 'Plan an upgrade of Kubernetes to this version, with nothing edited')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the plan to a file, as in `--report markdown=plan.md`')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider. Default: from each object''s node class')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the config''s, else what the repo pins, else the newest that fits')
            [CompletionResult]::new('--kubernetes-version', '--kubernetes-version', [CompletionResultType]::ParameterName, 'The cluster''s Kubernetes version, for the AMI families that it no longer has')
            [CompletionResult]::new('--crds', '--crds', [CompletionResultType]::ParameterName, 'Validate against these CRDs, a file or a folder, instead of the bundled schemas')
            [CompletionResult]::new('--instance-types', '--instance-types', [CompletionResultType]::ParameterName, 'Use this catalog: an imported one, or a KWOK instance-types file')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config. Default: the nearest .karp.yaml')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'A value for a placeholder such as ${NAME}')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or the pod''s service account')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig''s context')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none. Other InstanceGroups are then looked for only there')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for each request, such as 10s or 1m. 0 waits for ever')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--fail-on-replace', '--fail-on-replace', [CompletionResultType]::ParameterName, 'Exit with 1 only if nodes are replaced or may be, or if the change brings an error')
            [CompletionResult]::new('--fail-on-loss', '--fail-on-loss', [CompletionResultType]::ParameterName, 'Exit with 1 only if a pool is deleted or cannot launch, pods lose their last pool, an error is new, or one of these may be so')
            [CompletionResult]::new('--fail-on-skip', '--fail-on-skip', [CompletionResultType]::ParameterName, 'Exit with 1 when anything but a placeholder was not compared')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Leave out the objects that only the cluster has')
            [CompletionResult]::new('--remote-bases', '--remote-bases', [CompletionResultType]::ParameterName, 'Let Kustomize fetch remote bases')
            [CompletionResult]::new('--remote-charts', '--remote-charts', [CompletionResultType]::ParameterName, 'Let Helm pull the charts that deployers name in registries, and render them')
            [CompletionResult]::new('--no-context', '--no-context', [CompletionResultType]::ParameterName, 'Read only the named files, not the rest of their scope')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;scopes' {
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider. Default: from each object''s node class')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the config''s, else what the repo pins, else the newest that fits')
            [CompletionResult]::new('--kubernetes-version', '--kubernetes-version', [CompletionResultType]::ParameterName, 'The cluster''s Kubernetes version, for the AMI families that it no longer has')
            [CompletionResult]::new('--crds', '--crds', [CompletionResultType]::ParameterName, 'Validate against these CRDs, a file or a folder, instead of the bundled schemas')
            [CompletionResult]::new('--instance-types', '--instance-types', [CompletionResultType]::ParameterName, 'Use this catalog: an imported one, or a KWOK instance-types file')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config. Default: the nearest .karp.yaml')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'A value for a placeholder such as ${NAME}')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The output format')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--remote-bases', '--remote-bases', [CompletionResultType]::ParameterName, 'Let Kustomize fetch remote bases')
            [CompletionResult]::new('--remote-charts', '--remote-charts', [CompletionResultType]::ParameterName, 'Let Helm pull the charts that deployers name in registries, and render them')
            [CompletionResult]::new('--no-context', '--no-context', [CompletionResultType]::ParameterName, 'Read only the named files, not the rest of their scope')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;migrate' {
            [CompletionResult]::new('--role', '--role', [CompletionResultType]::ParameterName, 'The nodes'' IAM role, for an AWSNodeTemplate that names no instance profile')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The release that runs the old manifests, whose defaults are kept. Default: the config''s, else what the repo pins')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'Print the changes as a diff')
            [CompletionResult]::new('--write', '--write', [CompletionResultType]::ParameterName, 'Change the files')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'kubectl-karp;kwok' {
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider. Default: from each object''s node class')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the config''s, else what the repo pins, else the newest that fits')
            [CompletionResult]::new('--kubernetes-version', '--kubernetes-version', [CompletionResultType]::ParameterName, 'The cluster''s Kubernetes version, for the AMI families that it no longer has')
            [CompletionResult]::new('--crds', '--crds', [CompletionResultType]::ParameterName, 'Validate against these CRDs, a file or a folder, instead of the bundled schemas')
            [CompletionResult]::new('--instance-types', '--instance-types', [CompletionResultType]::ParameterName, 'Use this catalog: an imported one, or a KWOK instance-types file')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config. Default: the nearest .karp.yaml')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'A value for a placeholder such as ${NAME}')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The folder to write instance-types.json, kwoknodeclass.yaml and nodepools.yaml into')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('--remote-bases', '--remote-bases', [CompletionResultType]::ParameterName, 'Let Kustomize fetch remote bases')
            [CompletionResult]::new('--remote-charts', '--remote-charts', [CompletionResultType]::ParameterName, 'Let Helm pull the charts that deployers name in registries, and render them')
            [CompletionResult]::new('--no-context', '--no-context', [CompletionResultType]::ParameterName, 'Read only the named files, not the rest of their scope')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;rules' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;schema' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'Show the bundled kinds and the releases that serve each')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Write JSON Schemas for yaml-language-server: one for each kind, and one for .karp.yaml')
            [CompletionResult]::new('crds', 'crds', [CompletionResultType]::ParameterValue, 'Print CRDs made from the bundled facts, without CEL, for a test cluster')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Add a release to a checkout''s `schemas/`, and report its new or changed CEL rules')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;schema;list' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;schema;export' {
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The folder to write to')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'The provider')
            [CompletionResult]::new('--karpenter-version', '--karpenter-version', [CompletionResultType]::ParameterName, 'The provider''s release. Default: the newest that is bundled')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;schema;crds' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;schema;import' {
            [CompletionResult]::new('--into', '--into', [CompletionResultType]::ParameterName, 'The folder to update')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'kubectl-karp;schema;help' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'Show the bundled kinds and the releases that serve each')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Write JSON Schemas for yaml-language-server: one for each kind, and one for .karp.yaml')
            [CompletionResult]::new('crds', 'crds', [CompletionResultType]::ParameterValue, 'Print CRDs made from the bundled facts, without CEL, for a test cluster')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Add a release to a checkout''s `schemas/`, and report its new or changed CEL rules')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;schema;help;list' {
            break
        }
        'kubectl-karp;schema;help;export' {
            break
        }
        'kubectl-karp;schema;help;crds' {
            break
        }
        'kubectl-karp;schema;help;import' {
            break
        }
        'kubectl-karp;schema;help;help' {
            break
        }
        'kubectl-karp;catalog' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Make a catalog from the JSON of `aws ec2 describe-instance-types` or `az vm list-skus`')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Print a built-in catalog')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;catalog;import' {
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The region, where the files do not name one or cover several')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write the catalog here instead of to standard output')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'Write the catalog here instead of to standard output')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;catalog;export' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;catalog;help' {
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Make a catalog from the JSON of `aws ec2 describe-instance-types` or `az vm list-skus`')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Print a built-in catalog')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;catalog;help;import' {
            break
        }
        'kubectl-karp;catalog;help;export' {
            break
        }
        'kubectl-karp;catalog;help;help' {
            break
        }
        'kubectl-karp;completion' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'kubectl-karp;lsp' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour. `auto` honours NO_COLOR')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Say on standard error which files are read or left, which programs run, and how scopes are formed')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-karp;help' {
            [CompletionResult]::new('lint', 'lint', [CompletionResultType]::ParameterValue, 'Check files, folders or standard input')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Show what each NodePool can launch and will cost, where a workload lands, or an InstanceGroup''s effective spec')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Compare with the live cluster, or with a git revision, and say what is replaced, what holds that back, and what it costs')
            [CompletionResult]::new('scopes', 'scopes', [CompletionResultType]::ParameterValue, 'List the clusters that the repo deploys to, and what each is made of')
            [CompletionResult]::new('migrate', 'migrate', [CompletionResultType]::ParameterValue, 'Convert v1beta1 pools and classes, and Provisioners with their AWSNodeTemplates, to v1')
            [CompletionResult]::new('kwok', 'kwok', [CompletionResultType]::ParameterValue, 'Write the KWOK instance types and manifests that simulate these pools')
            [CompletionResult]::new('rules', 'rules', [CompletionResultType]::ParameterValue, 'List the rules, or explain one with a bad and a good example')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'List the bundled schemas, or export them for an editor')
            [CompletionResult]::new('catalog', 'catalog', [CompletionResultType]::ParameterValue, 'Import or export a catalog of instance types, for `--instance-types`')
            [CompletionResult]::new('completion', 'completion', [CompletionResultType]::ParameterValue, 'Print a completion script for `kubectl-karp`')
            [CompletionResult]::new('lsp', 'lsp', [CompletionResultType]::ParameterValue, 'Serve findings, completion and hints to an editor, by the Language Server Protocol on standard input and output')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-karp;help;lint' {
            break
        }
        'kubectl-karp;help;explain' {
            break
        }
        'kubectl-karp;help;diff' {
            break
        }
        'kubectl-karp;help;scopes' {
            break
        }
        'kubectl-karp;help;migrate' {
            break
        }
        'kubectl-karp;help;kwok' {
            break
        }
        'kubectl-karp;help;rules' {
            break
        }
        'kubectl-karp;help;schema' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'Show the bundled kinds and the releases that serve each')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Write JSON Schemas for yaml-language-server: one for each kind, and one for .karp.yaml')
            [CompletionResult]::new('crds', 'crds', [CompletionResultType]::ParameterValue, 'Print CRDs made from the bundled facts, without CEL, for a test cluster')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Add a release to a checkout''s `schemas/`, and report its new or changed CEL rules')
            break
        }
        'kubectl-karp;help;schema;list' {
            break
        }
        'kubectl-karp;help;schema;export' {
            break
        }
        'kubectl-karp;help;schema;crds' {
            break
        }
        'kubectl-karp;help;schema;import' {
            break
        }
        'kubectl-karp;help;catalog' {
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Make a catalog from the JSON of `aws ec2 describe-instance-types` or `az vm list-skus`')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Print a built-in catalog')
            break
        }
        'kubectl-karp;help;catalog;import' {
            break
        }
        'kubectl-karp;help;catalog;export' {
            break
        }
        'kubectl-karp;help;completion' {
            break
        }
        'kubectl-karp;help;lsp' {
            break
        }
        'kubectl-karp;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
