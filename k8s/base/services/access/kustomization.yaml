# Generated from libs/contracts/src/services.ts by "npm run generate".
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../template]
nameSuffix: -access
labels:
  - pairs: { app.kubernetes.io/name: access }
    includeSelectors: true
  - pairs:
      retinue/postgres: 'true'
      retinue/https: 'true'
    includeTemplates: true
patches:
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: retinue-access } }
  - { target: { kind: Deployment }, path: sign-in.yaml }
