import type { Kind } from './identity';

/**
 * A Helm release is claimed, owned, awaited and deleted as one object of this kind. No manifest can name the kind,
 * because of its space. Claims store it: see docs/stored-format.md.
 */
export const HELM_RELEASE: Kind = { apiVersion: 'helm/v1', kind: 'Helm release' };

export function isHelmRelease({ kind }: Kind): boolean {
  return kind === HELM_RELEASE.kind;
}
