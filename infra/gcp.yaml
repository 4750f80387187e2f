# An autoscaling cluster on GCP, for `ray up`. Replace each YOUR_... first; docs/cluster.md says with what.
cluster_name: litstack

provider:
  type: gcp
  project_id: YOUR_PROJECT
  region: us-central1
  availability_zone: us-central1-a

max_workers: 12
upscaling_speed: 4
idle_timeout_minutes: 5
auth_mode: token

docker:
  image: YOUR_REGISTRY/litstack:0.1.0
  container_name: litstack
  run_options:
    - --ulimit nofile=65536:65536
    - --env LITSTACK_WORKSPACE=gs://YOUR_BUCKET/pmc
    - --env LITSTACK_PRESET=gpu
    - --env LITSTACK_WORKERS=4
    - --env LITSTACK_GPUS=4

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # it runs the drivers and the autoscaler, and no tasks
    node_config:
      machineType: n2-standard-8
      disks: &disks
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams: {diskSizeGb: 300, sourceImage: YOUR_IMAGE}
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 32}
    node_config:
      machineType: n2-standard-32
      disks: *disks
      scheduling: &spot
        - {provisioningModel: SPOT, instanceTerminationAction: DELETE, onHostMaintenance: TERMINATE}
      # The launcher gives its service account to the head alone, and workers need the bucket too.
      serviceAccounts: &accounts
        - email: ray-autoscaler-sa-v1@YOUR_PROJECT.iam.gserviceaccount.com
          scopes: [https://www.googleapis.com/auth/cloud-platform]
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 48, GPU: 4}
    node_config:
      machineType: a2-highgpu-4g # four A100, 40 GB each
      disks: *disks
      scheduling: *spot
      serviceAccounts: *accounts
      metadata:
        items: [{key: install-nvidia-driver, value: "True"}]

# The image holds everything, so the launcher installs nothing.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# Ray starts in the image's checkout, so that `ray job submit jobs/train_summarizer.py` finds its script.
head_start_ray_commands:
  - ray stop
  - >-
    cd /opt/litstack && ulimit -n 65536 && ray start --head --port=6379 --object-manager-port=8076
    --num-cpus=0 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - cd /opt/litstack && ulimit -n 65536 && ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
