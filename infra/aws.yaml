# An autoscaling cluster on AWS, for `ray up`. Replace each YOUR_... first; docs/cluster.md says with what.
cluster_name: litstack

provider:
  type: aws
  region: us-east-1 # where the open-access bucket is
  cache_stopped_nodes: false # spot instances can't be stopped

max_workers: 12
upscaling_speed: 4
idle_timeout_minutes: 5
auth_mode: token

docker:
  image: YOUR_REGISTRY/litstack:0.1.0
  container_name: litstack
  run_options:
    - --ulimit nofile=65536:65536
    - --env LITSTACK_WORKSPACE=s3://YOUR_BUCKET/pmc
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
      InstanceType: m7i.2xlarge
      ImageId: &ami YOUR_AMI
      IamInstanceProfile: {Name: YOUR_HEAD_PROFILE}
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 300, VolumeType: gp3}}
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 32}
    node_config:
      InstanceType: m7i.8xlarge
      ImageId: *ami
      IamInstanceProfile: {Name: YOUR_WORKER_PROFILE}
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 48, GPU: 4}
    node_config:
      InstanceType: g6e.12xlarge # four L40S, 48 GB each
      ImageId: *ami
      IamInstanceProfile: {Name: YOUR_WORKER_PROFILE}
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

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
