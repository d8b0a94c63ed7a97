apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app.kubernetes.io/name: gateway }
  ports:
    - { name: http, port: 7420 }
---
# Apart, because an Ingress chooses the protocol for a whole Service.
apiVersion: v1
kind: Service
metadata:
  name: gateway-grpc
  annotations:
    traefik.ingress.kubernetes.io/service.serversscheme: h2c
spec:
  selector: { app.kubernetes.io/name: gateway }
  ports:
    - { name: grpc, port: 7421, appProtocol: kubernetes.io/h2c }
