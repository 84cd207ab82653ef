# For `ray up` on AWS, with Ray 2.61 or later. Replace each YOUR_ word: see README.md.
cluster_name: earwitness
auth_mode: token  # `ray up` copies this machine's Ray token to every node, and makes one if there is none
max_workers: 14
idle_timeout_minutes: 5

provider:
  type: aws
  region: YOUR_REGION
  cache_stopped_nodes: true  # `ray down` stops the head, and the next `ray up` finds its disk again

auth:
  ssh_user: ubuntu  # must have user id 1000, like the image's user, who reads the token's file

docker:
  image: YOUR_IMAGE
  container_name: earwitness
  run_options:
    - --init
    - --ulimit nofile=65536:65536
    - --cap-drop ALL
    - --security-opt no-new-privileges
  head_run_options:
    - --volume earwitness-data:/data
    - --env EARWITNESS_GPU=1  # for no GPUs, remove this and the node type `gpu`

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # leaves the head to the server
    node_config:
      InstanceType: m6i.xlarge
      ImageId: YOUR_AMI
      SecurityGroupIds: [YOUR_SECURITY_GROUP]
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 400, VolumeType: gp3, Encrypted: true, DeleteOnTermination: false}
  cpu:
    min_workers: 1
    max_workers: 10
    resources: {CPU: 8}
    node_config:
      InstanceType: m6i.2xlarge
      ImageId: YOUR_AMI
      SecurityGroupIds: [YOUR_SECURITY_GROUP]
      BlockDeviceMappings: &scratch
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8, GPU: 1}
    docker:
      worker_run_options: [--gpus all]
    node_config:
      InstanceType: g6.2xlarge
      ImageId: YOUR_AMI
      SecurityGroupIds: [YOUR_SECURITY_GROUP]
      BlockDeviceMappings: *scratch

initialization_commands: []  # run on each host: `docker login` goes here

# The image has everything. Without these two lists, the launcher's defaults would run pip.
setup_commands: []
head_setup_commands: []

# The launcher's shell sets OMP_NUM_THREADS=1, which every actor would inherit.
head_start_ray_commands:
  - ray stop
  - >-
    unset OMP_NUM_THREADS;
    ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
  # The lock keeps a second `ray up` from starting a second server.
  - >-
    setsid --fork flock --nonblock /tmp/serving.lock
    keep-serving --ray auto < /dev/null >> /data/server.log 2>&1
worker_start_ray_commands:
  - ray stop
  - unset OMP_NUM_THREADS; ray start --address=$RAY_HEAD_IP:6379
