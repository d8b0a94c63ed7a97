# The console, REST, event streams and the daemons' WebSocket. Traefik needs no annotation to carry them.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: retinue
  annotations:
    traefik.ingress.kubernetes.io/router.tls: 'true'
spec:
  tls:
    - { hosts: [host], secretName: retinue-tls }
  rules:
    - host: host
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: gateway, port: { name: http } }
---
# On a host of its own: an Ingress matches whole path segments, and each gRPC service begins with a different one.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: retinue-grpc
  annotations:
    traefik.ingress.kubernetes.io/router.tls: 'true'
spec:
  tls:
    - { hosts: [grpc.host], secretName: retinue-tls }
  rules:
    - host: grpc.host
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: gateway-grpc, port: { name: grpc } }
