_kubectlkarp() {
    local i cur prev opts cmd
    COMPREPLY=()
    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
        cur="$2"
    else
        cur="${COMP_WORDS[COMP_CWORD]}"
    fi
    prev="$3"
    cmd=""
    opts=""

    for i in "${COMP_WORDS[@]:0:COMP_CWORD}"
    do
        case "${cmd},${i}" in
            ",$1")
                cmd="kubectlkarp"
                ;;
            kubectlkarp,catalog)
                cmd="kubectlkarp__subcmd__catalog"
                ;;
            kubectlkarp,completion)
                cmd="kubectlkarp__subcmd__completion"
                ;;
            kubectlkarp,diff)
                cmd="kubectlkarp__subcmd__diff"
                ;;
            kubectlkarp,explain)
                cmd="kubectlkarp__subcmd__explain"
                ;;
            kubectlkarp,help)
                cmd="kubectlkarp__subcmd__help"
                ;;
            kubectlkarp,kwok)
                cmd="kubectlkarp__subcmd__kwok"
                ;;
            kubectlkarp,lint)
                cmd="kubectlkarp__subcmd__lint"
                ;;
            kubectlkarp,lsp)
                cmd="kubectlkarp__subcmd__lsp"
                ;;
            kubectlkarp,migrate)
                cmd="kubectlkarp__subcmd__migrate"
                ;;
            kubectlkarp,rules)
                cmd="kubectlkarp__subcmd__rules"
                ;;
            kubectlkarp,schema)
                cmd="kubectlkarp__subcmd__schema"
                ;;
            kubectlkarp,scopes)
                cmd="kubectlkarp__subcmd__scopes"
                ;;
            kubectlkarp__subcmd__catalog,export)
                cmd="kubectlkarp__subcmd__catalog__subcmd__export"
                ;;
            kubectlkarp__subcmd__catalog,help)
                cmd="kubectlkarp__subcmd__catalog__subcmd__help"
                ;;
            kubectlkarp__subcmd__catalog,import)
                cmd="kubectlkarp__subcmd__catalog__subcmd__import"
                ;;
            kubectlkarp__subcmd__catalog__subcmd__help,export)
                cmd="kubectlkarp__subcmd__catalog__subcmd__help__subcmd__export"
                ;;
            kubectlkarp__subcmd__catalog__subcmd__help,help)
                cmd="kubectlkarp__subcmd__catalog__subcmd__help__subcmd__help"
                ;;
            kubectlkarp__subcmd__catalog__subcmd__help,import)
                cmd="kubectlkarp__subcmd__catalog__subcmd__help__subcmd__import"
                ;;
            kubectlkarp__subcmd__help,catalog)
                cmd="kubectlkarp__subcmd__help__subcmd__catalog"
                ;;
            kubectlkarp__subcmd__help,completion)
                cmd="kubectlkarp__subcmd__help__subcmd__completion"
                ;;
            kubectlkarp__subcmd__help,diff)
                cmd="kubectlkarp__subcmd__help__subcmd__diff"
                ;;
            kubectlkarp__subcmd__help,explain)
                cmd="kubectlkarp__subcmd__help__subcmd__explain"
                ;;
            kubectlkarp__subcmd__help,help)
                cmd="kubectlkarp__subcmd__help__subcmd__help"
                ;;
            kubectlkarp__subcmd__help,kwok)
                cmd="kubectlkarp__subcmd__help__subcmd__kwok"
                ;;
            kubectlkarp__subcmd__help,lint)
                cmd="kubectlkarp__subcmd__help__subcmd__lint"
                ;;
            kubectlkarp__subcmd__help,lsp)
                cmd="kubectlkarp__subcmd__help__subcmd__lsp"
                ;;
            kubectlkarp__subcmd__help,migrate)
                cmd="kubectlkarp__subcmd__help__subcmd__migrate"
                ;;
            kubectlkarp__subcmd__help,rules)
                cmd="kubectlkarp__subcmd__help__subcmd__rules"
                ;;
            kubectlkarp__subcmd__help,schema)
                cmd="kubectlkarp__subcmd__help__subcmd__schema"
                ;;
            kubectlkarp__subcmd__help,scopes)
                cmd="kubectlkarp__subcmd__help__subcmd__scopes"
                ;;
            kubectlkarp__subcmd__help__subcmd__catalog,export)
                cmd="kubectlkarp__subcmd__help__subcmd__catalog__subcmd__export"
                ;;
            kubectlkarp__subcmd__help__subcmd__catalog,import)
                cmd="kubectlkarp__subcmd__help__subcmd__catalog__subcmd__import"
                ;;
            kubectlkarp__subcmd__help__subcmd__schema,crds)
                cmd="kubectlkarp__subcmd__help__subcmd__schema__subcmd__crds"
                ;;
            kubectlkarp__subcmd__help__subcmd__schema,export)
                cmd="kubectlkarp__subcmd__help__subcmd__schema__subcmd__export"
                ;;
            kubectlkarp__subcmd__help__subcmd__schema,import)
                cmd="kubectlkarp__subcmd__help__subcmd__schema__subcmd__import"
                ;;
            kubectlkarp__subcmd__help__subcmd__schema,list)
                cmd="kubectlkarp__subcmd__help__subcmd__schema__subcmd__list"
                ;;
            kubectlkarp__subcmd__schema,crds)
                cmd="kubectlkarp__subcmd__schema__subcmd__crds"
                ;;
            kubectlkarp__subcmd__schema,export)
                cmd="kubectlkarp__subcmd__schema__subcmd__export"
                ;;
            kubectlkarp__subcmd__schema,help)
                cmd="kubectlkarp__subcmd__schema__subcmd__help"
                ;;
            kubectlkarp__subcmd__schema,import)
                cmd="kubectlkarp__subcmd__schema__subcmd__import"
                ;;
            kubectlkarp__subcmd__schema,list)
                cmd="kubectlkarp__subcmd__schema__subcmd__list"
                ;;
            kubectlkarp__subcmd__schema__subcmd__help,crds)
                cmd="kubectlkarp__subcmd__schema__subcmd__help__subcmd__crds"
                ;;
            kubectlkarp__subcmd__schema__subcmd__help,export)
                cmd="kubectlkarp__subcmd__schema__subcmd__help__subcmd__export"
                ;;
            kubectlkarp__subcmd__schema__subcmd__help,help)
                cmd="kubectlkarp__subcmd__schema__subcmd__help__subcmd__help"
                ;;
            kubectlkarp__subcmd__schema__subcmd__help,import)
                cmd="kubectlkarp__subcmd__schema__subcmd__help__subcmd__import"
                ;;
            kubectlkarp__subcmd__schema__subcmd__help,list)
                cmd="kubectlkarp__subcmd__schema__subcmd__help__subcmd__list"
                ;;
            *)
                ;;
        esac
    done

    case "${cmd}" in
        kubectlkarp)
            opts="-v -h -V --color --verbose --help --version lint explain diff scopes migrate kwok rules schema catalog completion lsp help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 1 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog)
            opts="-v -h --color --verbose --help import export help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__export)
            opts="-v -h --color --verbose --help aws azure"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__help)
            opts="import export help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__help__subcmd__export)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__help__subcmd__help)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__help__subcmd__import)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__catalog__subcmd__import)
            opts="-o -v -h --region --out --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --region)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --out)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__completion)
            opts="-v -h --color --verbose --help bash elvish fish powershell zsh"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__diff)
            opts="-o -n -v -h --base --upgrade-karpenter --upgrade-kubernetes --output --report --fail-on-replace --fail-on-loss --fail-on-skip --no-prune --provider --karpenter-version --kubernetes-version --crds --instance-types --config --set --scope --remote-bases --remote-charts --no-context --kubeconfig --context --namespace --as --as-group --request-timeout --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --base)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --upgrade-karpenter)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --upgrade-kubernetes)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -W "human json markdown" -- "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -W "human json markdown" -- "${cur}"))
                    return 0
                    ;;
                --report)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubernetes-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --crds)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --instance-types)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --scope)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --context)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --namespace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as-group)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --request-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__explain)
            opts="-o -n -v -h --provider --karpenter-version --kubernetes-version --crds --instance-types --config --set --scope --remote-bases --remote-charts --no-context --name --savings --output --cluster --now --kubeconfig --context --namespace --as --as-group --request-timeout --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubernetes-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --crds)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --instance-types)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --scope)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --now)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --context)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --namespace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as-group)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --request-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help)
            opts="lint explain diff scopes migrate kwok rules schema catalog completion lsp help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__catalog)
            opts="import export"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__catalog__subcmd__export)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__catalog__subcmd__import)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__completion)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__diff)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__explain)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__help)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__kwok)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__lint)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__lsp)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__migrate)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__rules)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__schema)
            opts="list export crds import"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__schema__subcmd__crds)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__schema__subcmd__export)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__schema__subcmd__import)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__schema__subcmd__list)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__help__subcmd__scopes)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__kwok)
            opts="-v -h --provider --karpenter-version --kubernetes-version --crds --instance-types --config --set --scope --remote-bases --remote-charts --no-context --out --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubernetes-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --crds)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --instance-types)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --scope)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --out)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__lint)
            opts="-o -q -n -v -h --output --report --select --ignore --fail-on --fail-on-skip --quiet --notes --statistics --baseline --update-baseline --fix --diff --base --tracked-only --cluster --provider --karpenter-version --kubernetes-version --crds --instance-types --config --set --scope --remote-bases --remote-charts --no-context --kubeconfig --context --namespace --as --as-group --request-timeout --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -W "human short json sarif github gitlab junit" -- "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -W "human short json sarif github gitlab junit" -- "${cur}"))
                    return 0
                    ;;
                --report)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --select)
                    COMPREPLY=($(compgen -W "api api/missing-type api/moved-field api/not-served api/outdated api/unknown-kind cloud cloud/api-server-blocked cloud/auto-mode-off cloud/cannot-pass-role cloud/dns-blocked cloud/key-not-granted cloud/missing-permission cloud/no-access-entry cloud/no-credentials cloud/no-node-for-controller cloud/no-public-address cloud/no-route-out cloud/node-policy cloud/not-a-node-role cloud/nothing-selected cloud/other-region cloud/silent-queue cloud/tag-has-two-owners cloud/two-cluster-groups cloud/unknown-role cloud/wrong-queue conditionals conditionals/blank-image conditionals/boundary-conflict conditionals/discarded-value conditionals/ignored-key conditionals/invalid-default conditionals/invalid-selector conditionals/missing-annotation conditionals/never-matches conditionals/overridden conditionals/required-annotation conditionals/required-entry conditionals/required-value conditionals/syntax conditionals/unbounded-default conditionals/unknown-boundary conditionals/wrong-image controller controller/conversion-webhook controller/crds-ahead controller/crds-behind controller/gate-off controller/interruptions controller/invalid-setting controller/kubernetes-version controller/leftover-settings controller/missing-setting controller/reserved-enis controller/role-in-isolated-vpc controller/too-few-nodes controller/unread-value controller/unread-variable controller/waits-for-own-nodes controller/withdrawn-version controller/wrong-version disruption disruption/endless-drain disruption/grace-cut-short disruption/misplaced-protection disruption/no-eviction disruption/outlives-node disruption/overlapping-budgets disruption/protected-daemon disruption/retired-taint disruption/unread-annotation instancegroup instancegroup/arch-annotation instancegroup/ignored-value instancegroup/invalid instancegroup/missing-field instancegroup/mixed-architectures instancegroup/unknown-instance-type kwok kwok/bad-file kwok/duplicate kwok/incomplete-offering kwok/incomplete-type kwok/key-not-in-file kwok/label-mismatch kwok/release-too-old labels labels/deprecated-key labels/foreign-key labels/invalid-key labels/misspelt-key labels/refused-key labels/restricted-key nodeclass nodeclass/ami-ambiguous nodeclass/ami-family nodeclass/ami-kubernetes-version nodeclass/ami-latest nodeclass/ami-name-as-tag nodeclass/ami-too-old nodeclass/ami-unavailable nodeclass/ami-version nodeclass/auto-mode nodeclass/iam-name nodeclass/invalid-device nodeclass/invalid-kubelet nodeclass/invalid-template nodeclass/invalid-volume nodeclass/kubelet-setting nodeclass/metadata-options nodeclass/metadata-unreachable nodeclass/no-room nodeclass/pod-density nodeclass/role-not-mapped nodeclass/selector-term nodeclass/tags nodeclass/unencrypted-volume nodeclass/unused-reservation nodeclass/wrong-device nodepool nodepool/agent-kept-off nodepool/always-blocked nodepool/expiry nodepool/few-spot-types nodepool/ineffective-budget nodepool/invalid-duration nodepool/invalid-metadata nodepool/invalid-provisioner nodepool/invalid-schedule nodepool/invalid-taint nodepool/kubelet nodepool/kubelet-label nodepool/limit-too-low nodepool/limit-unit nodepool/no-consolidation nodepool/overlap nodepool/replicas-above-limit nodepool/resource-never-offered nodepool/same-weight nodepool/startup-taint-stays nodepool/swap-instance-type nodepool/transient-taint nodepool/undeclared-startup-taint nodepool/unknown-limit nodepool/unlimited-disruption nodepool/untainted-gpus nodepool/windows-support-off policy policy/denied policy/invalid policy/missing-params policy/unknown-policy policy/unknown-resource references references/defined-twice references/missing-class references/undefined-variable references/unmanaged-class references/unread-value references/wrong-kind requirements requirements/class-conflict requirements/contradiction requirements/ignored-values requirements/invalid-value requirements/malformed requirements/memory-unit requirements/min-values requirements/mixed-regions requirements/newer-than-catalog requirements/no-instance-type requirements/overlay-capacity requirements/overlay-conflict requirements/overlay-matches-nothing requirements/unknown-value requirements/unreachable-value schema schema/constraint schema/invalid-metadata schema/invalid-value schema/missing-field schema/unknown-field schema/wrong-type userdata userdata/al2-leftover userdata/kubelet-label userdata/mime userdata/missing userdata/node-config userdata/overridden userdata/part-type userdata/second-bootstrap userdata/setting-type userdata/toml userdata/too-large userdata/unknown-setting userdata/unregistered-taint userdata/unseen-by-sizing userdata/wrong-format workloads workloads/ignored-pod workloads/limit-below-demand workloads/uncounted-daemon workloads/unknown-key workloads/unknown-pool workloads/unknown-value workloads/unreachable-domain workloads/unreachable-volume workloads/unschedulable yaml yaml/duplicate-key yaml/ignored-text yaml/lookalike yaml/render-failure yaml/syntax yaml/unused-ignore" -- "${cur}"))
                    return 0
                    ;;
                --ignore)
                    COMPREPLY=($(compgen -W "api api/missing-type api/moved-field api/not-served api/outdated api/unknown-kind cloud cloud/api-server-blocked cloud/auto-mode-off cloud/cannot-pass-role cloud/dns-blocked cloud/key-not-granted cloud/missing-permission cloud/no-access-entry cloud/no-credentials cloud/no-node-for-controller cloud/no-public-address cloud/no-route-out cloud/node-policy cloud/not-a-node-role cloud/nothing-selected cloud/other-region cloud/silent-queue cloud/tag-has-two-owners cloud/two-cluster-groups cloud/unknown-role cloud/wrong-queue conditionals conditionals/blank-image conditionals/boundary-conflict conditionals/discarded-value conditionals/ignored-key conditionals/invalid-default conditionals/invalid-selector conditionals/missing-annotation conditionals/never-matches conditionals/overridden conditionals/required-annotation conditionals/required-entry conditionals/required-value conditionals/syntax conditionals/unbounded-default conditionals/unknown-boundary conditionals/wrong-image controller controller/conversion-webhook controller/crds-ahead controller/crds-behind controller/gate-off controller/interruptions controller/invalid-setting controller/kubernetes-version controller/leftover-settings controller/missing-setting controller/reserved-enis controller/role-in-isolated-vpc controller/too-few-nodes controller/unread-value controller/unread-variable controller/waits-for-own-nodes controller/withdrawn-version controller/wrong-version disruption disruption/endless-drain disruption/grace-cut-short disruption/misplaced-protection disruption/no-eviction disruption/outlives-node disruption/overlapping-budgets disruption/protected-daemon disruption/retired-taint disruption/unread-annotation instancegroup instancegroup/arch-annotation instancegroup/ignored-value instancegroup/invalid instancegroup/missing-field instancegroup/mixed-architectures instancegroup/unknown-instance-type kwok kwok/bad-file kwok/duplicate kwok/incomplete-offering kwok/incomplete-type kwok/key-not-in-file kwok/label-mismatch kwok/release-too-old labels labels/deprecated-key labels/foreign-key labels/invalid-key labels/misspelt-key labels/refused-key labels/restricted-key nodeclass nodeclass/ami-ambiguous nodeclass/ami-family nodeclass/ami-kubernetes-version nodeclass/ami-latest nodeclass/ami-name-as-tag nodeclass/ami-too-old nodeclass/ami-unavailable nodeclass/ami-version nodeclass/auto-mode nodeclass/iam-name nodeclass/invalid-device nodeclass/invalid-kubelet nodeclass/invalid-template nodeclass/invalid-volume nodeclass/kubelet-setting nodeclass/metadata-options nodeclass/metadata-unreachable nodeclass/no-room nodeclass/pod-density nodeclass/role-not-mapped nodeclass/selector-term nodeclass/tags nodeclass/unencrypted-volume nodeclass/unused-reservation nodeclass/wrong-device nodepool nodepool/agent-kept-off nodepool/always-blocked nodepool/expiry nodepool/few-spot-types nodepool/ineffective-budget nodepool/invalid-duration nodepool/invalid-metadata nodepool/invalid-provisioner nodepool/invalid-schedule nodepool/invalid-taint nodepool/kubelet nodepool/kubelet-label nodepool/limit-too-low nodepool/limit-unit nodepool/no-consolidation nodepool/overlap nodepool/replicas-above-limit nodepool/resource-never-offered nodepool/same-weight nodepool/startup-taint-stays nodepool/swap-instance-type nodepool/transient-taint nodepool/undeclared-startup-taint nodepool/unknown-limit nodepool/unlimited-disruption nodepool/untainted-gpus nodepool/windows-support-off policy policy/denied policy/invalid policy/missing-params policy/unknown-policy policy/unknown-resource references references/defined-twice references/missing-class references/undefined-variable references/unmanaged-class references/unread-value references/wrong-kind requirements requirements/class-conflict requirements/contradiction requirements/ignored-values requirements/invalid-value requirements/malformed requirements/memory-unit requirements/min-values requirements/mixed-regions requirements/newer-than-catalog requirements/no-instance-type requirements/overlay-capacity requirements/overlay-conflict requirements/overlay-matches-nothing requirements/unknown-value requirements/unreachable-value schema schema/constraint schema/invalid-metadata schema/invalid-value schema/missing-field schema/unknown-field schema/wrong-type userdata userdata/al2-leftover userdata/kubelet-label userdata/mime userdata/missing userdata/node-config userdata/overridden userdata/part-type userdata/second-bootstrap userdata/setting-type userdata/toml userdata/too-large userdata/unknown-setting userdata/unregistered-taint userdata/unseen-by-sizing userdata/wrong-format workloads workloads/ignored-pod workloads/limit-below-demand workloads/uncounted-daemon workloads/unknown-key workloads/unknown-pool workloads/unknown-value workloads/unreachable-domain workloads/unreachable-volume workloads/unschedulable yaml yaml/duplicate-key yaml/ignored-text yaml/lookalike yaml/render-failure yaml/syntax yaml/unused-ignore" -- "${cur}"))
                    return 0
                    ;;
                --fail-on)
                    COMPREPLY=($(compgen -W "error warning never" -- "${cur}"))
                    return 0
                    ;;
                --baseline)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --base)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubernetes-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --crds)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --instance-types)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --scope)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --context)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --namespace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --as-group)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --request-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__lsp)
            opts="-v -h --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__migrate)
            opts="-v -h --diff --write --role --karpenter-version --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --role)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__rules)
            opts="-o -v -h --output --color --verbose --help api api/missing-type api/moved-field api/not-in-cluster api/not-served api/outdated api/unknown-kind cloud cloud/api-server-blocked cloud/auto-mode-off cloud/cannot-pass-role cloud/dns-blocked cloud/key-not-granted cloud/missing-permission cloud/no-access-entry cloud/no-credentials cloud/no-node-for-controller cloud/no-public-address cloud/no-route-out cloud/node-policy cloud/not-a-node-role cloud/nothing-selected cloud/other-region cloud/silent-queue cloud/tag-has-two-owners cloud/two-cluster-groups cloud/unknown-role cloud/wrong-queue conditionals conditionals/blank-image conditionals/boundary-conflict conditionals/discarded-value conditionals/falls-back conditionals/ignored-key conditionals/invalid-default conditionals/invalid-selector conditionals/missing-annotation conditionals/never-matches conditionals/overridden conditionals/required-annotation conditionals/required-entry conditionals/required-value conditionals/syntax conditionals/unbounded-default conditionals/unknown-boundary conditionals/wrong-image controller controller/conversion-webhook controller/crds-ahead controller/crds-behind controller/gate-off controller/interruptions controller/invalid-setting controller/kubernetes-version controller/leftover-settings controller/missing-setting controller/reserved-enis controller/role-in-isolated-vpc controller/too-few-nodes controller/unread-value controller/unread-variable controller/waits-for-own-nodes controller/withdrawn-version controller/wrong-version disruption disruption/endless-drain disruption/grace-cut-short disruption/misplaced-protection disruption/no-eviction disruption/outlives-node disruption/overlapping-budgets disruption/protected-daemon disruption/retired-taint disruption/unread-annotation instancegroup instancegroup/arch-annotation instancegroup/ignored-value instancegroup/invalid instancegroup/missing-field instancegroup/mixed-architectures instancegroup/unknown-instance-type kwok kwok/bad-file kwok/duplicate kwok/incomplete-offering kwok/incomplete-type kwok/key-not-in-file kwok/label-mismatch kwok/release-too-old labels labels/deprecated-key labels/foreign-key labels/invalid-key labels/misspelt-key labels/refused-key labels/restricted-key nodeclass nodeclass/ami-ambiguous nodeclass/ami-family nodeclass/ami-kubernetes-version nodeclass/ami-latest nodeclass/ami-name-as-tag nodeclass/ami-too-old nodeclass/ami-unavailable nodeclass/ami-version nodeclass/auto-mode nodeclass/iam-name nodeclass/invalid-device nodeclass/invalid-kubelet nodeclass/invalid-template nodeclass/invalid-volume nodeclass/kubelet-setting nodeclass/metadata-options nodeclass/metadata-unreachable nodeclass/no-room nodeclass/pod-density nodeclass/role-not-mapped nodeclass/selector-term nodeclass/tags nodeclass/unencrypted-volume nodeclass/unused-reservation nodeclass/wrong-device nodepool nodepool/agent-kept-off nodepool/always-blocked nodepool/expiry nodepool/few-spot-types nodepool/ineffective-budget nodepool/invalid-duration nodepool/invalid-metadata nodepool/invalid-provisioner nodepool/invalid-schedule nodepool/invalid-taint nodepool/kubelet nodepool/kubelet-label nodepool/limit-too-low nodepool/limit-unit nodepool/no-consolidation nodepool/overlap nodepool/replicas-above-limit nodepool/resource-never-offered nodepool/same-weight nodepool/startup-taint-stays nodepool/swap-instance-type nodepool/transient-taint nodepool/undeclared-startup-taint nodepool/unknown-limit nodepool/unlimited-disruption nodepool/untainted-gpus nodepool/windows-support-off policy policy/denied policy/invalid policy/missing-params policy/unknown-policy policy/unknown-resource references references/defined-twice references/missing-class references/undefined-variable references/unmanaged-class references/unread-value references/wrong-kind requirements requirements/class-conflict requirements/contradiction requirements/ignored-values requirements/invalid-value requirements/malformed requirements/memory-unit requirements/min-values requirements/mixed-regions requirements/newer-than-catalog requirements/no-instance-type requirements/overlay-capacity requirements/overlay-conflict requirements/overlay-matches-nothing requirements/unknown-value requirements/unreachable-value schema schema/constraint schema/immutable schema/invalid-metadata schema/invalid-value schema/missing-field schema/unknown-field schema/wrong-type userdata userdata/al2-leftover userdata/kubelet-label userdata/mime userdata/missing userdata/node-config userdata/overridden userdata/part-type userdata/second-bootstrap userdata/setting-type userdata/toml userdata/too-large userdata/unknown-setting userdata/unregistered-taint userdata/unseen-by-sizing userdata/wrong-format workloads workloads/ignored-pod workloads/limit-below-demand workloads/loses-last-pool workloads/uncounted-daemon workloads/unknown-key workloads/unknown-pool workloads/unknown-value workloads/unreachable-domain workloads/unreachable-volume workloads/unschedulable yaml yaml/duplicate-key yaml/ignored-text yaml/lookalike yaml/render-failure yaml/syntax yaml/unused-ignore"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -W "human json markdown" -- "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -W "human json markdown" -- "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema)
            opts="-v -h --color --verbose --help list export crds import help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__crds)
            opts="-v -h --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__export)
            opts="-v -h --out --provider --karpenter-version --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --out)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help)
            opts="list export crds import help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help__subcmd__crds)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help__subcmd__export)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help__subcmd__help)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help__subcmd__import)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__help__subcmd__list)
            opts=""
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__import)
            opts="-v -h --into --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --into)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__schema__subcmd__list)
            opts="-v -h --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        kubectlkarp__subcmd__scopes)
            opts="-o -v -h --provider --karpenter-version --kubernetes-version --crds --instance-types --config --set --scope --remote-bases --remote-charts --no-context --output --color --verbose --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --provider)
                    COMPREPLY=($(compgen -W "aws azure kwok eks-auto" -- "${cur}"))
                    return 0
                    ;;
                --karpenter-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubernetes-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --crds)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --instance-types)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --scope)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --color)
                    COMPREPLY=($(compgen -W "auto always never" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
    esac
}

if [[ "${BASH_VERSINFO[0]}" -eq 4 && "${BASH_VERSINFO[1]}" -ge 4 || "${BASH_VERSINFO[0]}" -gt 4 ]]; then
    complete -F _kubectlkarp -o nosort -o bashdefault -o default kubectl-karp
else
    complete -F _kubectlkarp -o bashdefault -o default kubectl-karp
fi
