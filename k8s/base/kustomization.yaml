# The services and NATS. An overlay adds the keys, the public address and the other stores.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - network-policies.yaml
  - nats.yaml
  - gateway-services.yaml
  # Generated: services
  - services/access
  - services/agent-config
  - services/mcp-registry
  - services/run-scheduler
  - services/collab
  - services/repos
  - services/notifier
  - services/audit
  - services/gateway
  # End of services
configMapGenerator:
  - name: retinue-settings
    literals:
      - RETINUE_NATS_URL=nats://nats:4222
patches:
  - path: secret-keys.yaml
    target: { kind: Deployment, labelSelector: retinue/secret-keys=true }
