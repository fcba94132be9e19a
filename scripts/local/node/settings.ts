import { join } from 'node:path';
import { PAUSE_IMAGE } from './images';
import { NODE_ADDRESS } from '../control-plane/namespaces';
import { DEBIAN_ROOT } from '../control-plane/programs';

/** The settings of the node's programs, by their path in `folder`. Cgroups are the host's, so nothing uses them. */
export function nodeSettings(folder: string, kubeconfig: string): Record<string, string> {
  const quoted = (...path: string[]): string => JSON.stringify(join(...path));
  const containerd = `version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
cni.bin_dir = ${quoted(DEBIAN_ROOT, 'usr/lib/cni')}
cni.conf_dir = ${quoted(folder)}
`;
  const ipam = { type: 'host-local', subnet: '10.244.0.0/24', routes: [{ dst: '0.0.0.0/0' }] };
  const network = {
    cniVersion: '1.0.0',
    name: 'pods',
    plugins: [{ type: 'bridge', isGateway: true, hairpinMode: true, ipam }],
  };
  const kubelet = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    featureGates: { KubeletInUserNamespace: true },
    // Only this cluster can reach its port.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    address: NODE_ADDRESS,
    // Nothing answers there. Without an address, every pod would get a warning.
    clusterDNS: [NODE_ADDRESS],
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    evictionHard: {},
    failSwapOn: false,
    // An image that is cleaned away cannot be pulled again.
    imageGCHighThresholdPercent: 100,
    localStorageCapacityIsolation: false,
    makeIPTablesUtilChains: false,
    resolvConf: '',
    volumePluginDir: '/var/lib/volume-plugins',
  };
  const proxy = {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    mode: 'nftables',
    clientConnection: { kubeconfig },
    // Zero leaves each of these as the host has it.
    conntrack: { maxPerCore: 0, tcpEstablishedTimeout: '0s', tcpCloseWaitTimeout: '0s' },
    oomScoreAdj: 0,
  };
  return {
    'containerd.toml': containerd,
    'pods.conflist': JSON.stringify(network),
    'kubelet.config': JSON.stringify(kubelet),
    'kube-proxy.config': JSON.stringify(proxy),
  };
}
