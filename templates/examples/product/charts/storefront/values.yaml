image: nginx:1.27
replicas: 1
resources: {}
banner: ''
