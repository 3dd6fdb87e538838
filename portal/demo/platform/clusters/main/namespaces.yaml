apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-dev
---
apiVersion: v1
kind: Namespace
metadata:
  name: data
