# For one machine:  LITSTACK_WORKSPACE=/absolute/path serve run serve/local.yaml
http_options: {host: 127.0.0.1, port: 8000, request_timeout_s: 300}
applications:
  - name: litstack
    route_prefix: /
    import_path: serve.app:build
    args: {max_replicas: 2, cpus: 0.5}
