apiVersion: v1
kind: Service
metadata:
  name: claimdesk
spec:
  selector:
    app.kubernetes.io/name: claimdesk
  ports:
    - name: http
      port: 80
      targetPort: http
