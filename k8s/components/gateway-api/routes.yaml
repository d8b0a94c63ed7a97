apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: retinue
spec:
  # The overlay sets it.
  gatewayClassName: class
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs: [{ name: retinue-tls }]
---
# The console, REST, event streams and the daemons' WebSocket.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: retinue
spec:
  parentRefs: [{ name: retinue }]
  hostnames: [host]
  rules:
    - backendRefs: [{ name: gateway, port: 7420 }]
      # A stream lasts for as long as someone watches, and the gateway has its own deadlines for the rest.
      timeouts: { request: 0s }
---
# On a host of its own, since a controller may refuse an HTTPRoute and a GRPCRoute that share one.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: retinue
spec:
  parentRefs: [{ name: retinue }]
  hostnames: [grpc.host]
  rules:
    - backendRefs: [{ name: gateway-grpc, port: 7421 }]
