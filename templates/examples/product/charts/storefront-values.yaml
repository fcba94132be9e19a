resources:
  requests: { cpu: 50m, memory: 32Mi }
