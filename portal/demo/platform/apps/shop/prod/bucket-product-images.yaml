apiVersion: platform.example.org/v1
kind: Bucket
metadata:
  name: product-images
  namespace: shop
spec:
  region: eu-west-1
  public: true
