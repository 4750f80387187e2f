# Serves both models, with replicas and nodes that follow the load.
# Replace each YOUR_... first; docs/cluster.md says with what.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: litstack
spec:
  serveConfigV2: |
    proxy_location: EveryNode
    http_options: {host: 0.0.0.0, port: 8000, request_timeout_s: 300}
    applications:
      - name: litstack
        route_prefix: /
        import_path: serve.app:build
        args: {max_replicas: 16, cpus: 2}
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: ray-head
              image: &image YOUR_REGISTRY/litstack:0.1.0
              env: &env
                - {name: LITSTACK_WORKSPACE, value: "s3://YOUR_BUCKET/pmc"}
                - name: LITSTACK_TOKEN
                  valueFrom:
                    secretKeyRef: {name: litstack-api, key: token}
              envFrom: &storage
                - secretRef: {name: litstack-storage, optional: true}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 0
        maxReplicas: 6
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: ray-worker
                image: *image
                env: *env
                envFrom: *storage
                resources:
                  # Each node keeps a copy of the index on its disk, and its replicas map it into memory.
                  limits: {cpu: "14", memory: 56Gi, ephemeral-storage: 150Gi}
---
# Serve's proxy holds a whole request body in memory before the application can refuse it, so the limit
# stands in front as well. The annotations are those of the ingress-nginx controller.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: litstack
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "300"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [YOUR_HOST], secretName: litstack-tls}
  rules:
    - host: YOUR_HOST
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: litstack-serve-svc, port: {number: 8000}}
