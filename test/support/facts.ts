import { type Claim, FORWARD } from '../../core/engine/claims/claim';
import { fromStoredItem } from '../../core/engine/claims/format1';
import type { Item } from '../../core/engine/claims/item';

// Small builders for the tables of the engine's rules.

export const STACK = 'arn:aws:cloudformation:us-east-1:111122223333:stack/shop/1';
export const OTHER_STACK = 'arn:aws:cloudformation:us-east-1:111122223333:stack/other/1';

/** `more` has the fields of all three records, as they are stored. */
export const item = (name = 'data', more = {}, kind = 'ConfigMap'): Item =>
  fromStoredItem({
    address: { apiVersion: 'v1', kind, name, namespace: kind === 'Namespace' ? undefined : 'shop' },
    entry: name,
    mode: 'Apply',
    ...more,
  });

export const claim = (items: Item[], more = {}): Claim => ({
  key: 'held',
  physicalId: 'cfnk8s-1-held',
  stackId: STACK,
  logicalId: 'App',
  type: 'Custom::Kubernetes',
  state: 'applied',
  requestId: 'first',
  order: '1',
  startedAt: 0,
  digest: 'old',
  items,
  needs: [],
  outputs: {},
  secrets: {},
  direction: FORWARD,
  ...more,
});

export const object = (metadata = {}, kind = 'ConfigMap', body = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'data', namespace: 'shop', uid: 'u1', ...metadata },
  ...body,
});
