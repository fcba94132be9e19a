// All that the engine calls for an item that is a Helm release.
export { converge } from './converge';
export { isAsWanted, previewRelease } from './compare';
export { HELM_MANAGER, membersOf } from './members';
export { observeRelease } from './observe';
export { markRelease, readRelease } from './release';
export { uninstall } from './uninstall';
