version: 1
karpenterVersion: "1.8"
instanceTypes: catalog.tsv
failOnSkip: true
policies: []
scopes:
  - name: prod
    paths: [prod]
    context: prod
    kubernetesVersion: "1.33"
    rules: {nodepool/unknown-limit: error}
baseline: baseline.json
