# Outside Postgres and Redis, a NATS cluster of three, and a Gateway.
# First: retinue admin keys k8s/overlays/production/keys --database-url … --redis-url …
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: retinue
resources:
  - ../../base
  - keys
  - nats-budget.yaml
components:
  - ../../components/gateway-api
configMapGenerator:
  - name: retinue-settings
    behavior: merge
    literals:
      - RETINUE_PUBLIC_URL=https://retinue.example.com
      # All private addresses. Narrow it to your Gateway's, if they have a range of their own.
      - RETINUE_TRUSTED_PROXIES=uniquelocal
      # If a private authority signed your stores' certificates, put it in the ConfigMap "retinue-certificates".
      # - NODE_EXTRA_CA_CERTS=/run/certificates/ca.pem
images:
  - { name: retinue-server, newName: registry.example.com/retinue-server, newTag: 0.2.0 }
patches:
  - path: nats-cluster.yaml
  # Name one of those that "kubectl get gatewayclass" lists.
  - target: { kind: Gateway }
    patch: |-
      - { op: replace, path: /spec/gatewayClassName, value: traefik }
