# Generated from libs/contracts/src/services.ts by "npm run generate".
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../template]
nameSuffix: -repos
labels:
  - pairs: { app.kubernetes.io/name: repos }
    includeSelectors: true
  - pairs:
      retinue/postgres: 'true'
    includeTemplates: true
patches:
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: retinue-repos } }
