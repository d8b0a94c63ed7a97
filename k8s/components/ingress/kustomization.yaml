# For a cluster without the Gateway API. Serves the host of RETINUE_PUBLIC_URL, and gRPC at "grpc." before it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ingress.yaml
replacements:
  - source:
      kind: ConfigMap
      name: retinue-settings
      fieldPath: data.RETINUE_PUBLIC_URL
      options: { delimiter: '/', index: 2 }
    targets:
      - select: { kind: Ingress, name: retinue }
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
      - select: { kind: Ingress, name: retinue-grpc }
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
        options: { delimiter: '.', index: 1 }
