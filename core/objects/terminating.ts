import { field, type KubeObject } from './object';

const LOAD_BALANCER = 'a load balancer, which will block the deletion of the VPC';

const WHAT_FINALIZERS_HOLD: readonly (readonly [RegExp, string])[] = [
  [/load-balancer-cleanup|(service|ingress|elbv2|gateway)\.(k8s\.aws|eks\.amazonaws\.com)/, LOAD_BALANCER],
  [/pvc-protection/, 'a volume that a pod still uses'],
  [/pv-protection|external-provisioner|external-attacher/, 'a disk that is still claimed or attached'],
  [/customresourcecleanup/, 'custom resources that have finalizers of their own'],
  [/karpenter/, 'running instances'],
];

/** Why an object that was deleted is still there. */
export function whyStillThere(live: KubeObject): string {
  const finalizers = (live.metadata.finalizers ?? []).map((name) => {
    const holds = WHAT_FINALIZERS_HOLD.find(([pattern]) => pattern.test(name))?.[1];
    return `finalizer ${name} has not cleared, and probably holds ${holds ?? 'something that its controller must clean up'}`;
  });
  const conditions = (field<{ type: string; status: string; message?: string }[]>(live, 'status', 'conditions') ?? [])
    .filter(({ status }) => live.kind === 'Namespace' && status === 'True')
    .map(({ type, message }) => `${type}: ${message}`);
  const causes = [...finalizers, ...conditions];
  if (causes.length === 0) return 'is still being deleted.';
  return `is still being deleted: ${causes.join('; ')}. Check that the responsible controller is running and has its permissions, then try again. Finalizers are never removed for you.`;
}
