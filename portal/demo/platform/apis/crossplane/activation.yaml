apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: aws
spec:
  activate:
    - "*.s3.aws.m.upbound.io"
    - queues.sqs.aws.m.upbound.io
