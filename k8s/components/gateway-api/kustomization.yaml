# Serves the host of RETINUE_PUBLIC_URL, and gRPC at "grpc." before it, through the Gateway API.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - routes.yaml
replacements:
  - source:
      kind: ConfigMap
      name: retinue-settings
      fieldPath: data.RETINUE_PUBLIC_URL
      options: { delimiter: '/', index: 2 }
    targets:
      - select: { kind: HTTPRoute }
        fieldPaths: [spec.hostnames.0]
      - select: { kind: GRPCRoute }
        fieldPaths: [spec.hostnames.0]
        options: { delimiter: '.', index: 1 }
