# Runs one job on a cluster of its own, which grows from zero workers and is removed afterwards.
# Replace each YOUR_... first; docs/cluster.md says with what. For another stage, change the entrypoint.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: litstack-train
spec:
  entrypoint: jobs/train_summarizer.py
  backoffLimit: 2 # a job that is run again goes on where it stopped
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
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
                - {name: LITSTACK_PRESET, value: gpu}
                - {name: LITSTACK_WORKERS, value: "4"}
                - {name: LITSTACK_GPUS, value: "4"}
              envFrom: &storage
                - secretRef: {name: litstack-storage, optional: true}
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        template:
          spec:
            restartPolicy: Never
            nodeSelector: &spot
              karpenter.sh/capacity-type: spot # on GKE, cloud.google.com/gke-spot: "true"
            containers:
              - name: ray-worker
                image: *image
                env: *env
                envFrom: *storage
                resources:
                  limits: {cpu: "30", memory: 110Gi}
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        template:
          spec:
            restartPolicy: Never
            nodeSelector: *spot
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: *image
                env: *env
                envFrom: *storage
                resources:
                  limits: {cpu: "44", memory: 300Gi, nvidia.com/gpu: "4"}
