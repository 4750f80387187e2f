# For a cluster whose nodes have LITSTACK_WORKSPACE and LITSTACK_TOKEN:  serve deploy serve/cluster.yaml
# Serve's proxy holds a whole request body in memory, so put a load balancer with a body limit in front.
proxy_location: EveryNode
http_options: {host: 0.0.0.0, port: 8000, request_timeout_s: 300}
applications:
  - name: litstack
    route_prefix: /
    import_path: serve.app:build
    args: {max_replicas: 16, cpus: 2}
