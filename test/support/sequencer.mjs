import Sequencer from '@jest/test-sequencer';

/** Short files that run long. On a new machine jest goes by size, and would leave them running alone at the end. */
const SLOW =
  /(as-helm-does|corpus|prediction|histories|kills|faults|finalizers|continuation|start|built|example|stacks|\.long)\.test\.ts$/;

/** Unit tests come last, as they are brief and fill the time in which the last end-to-end tests wait. */
const rank = ({ path, context }) => (context.config.displayName.name === 'unit' ? 2 : SLOW.test(path) ? 0 : 1);

export default class SlowestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
