// Prints why this machine allows no real node, or nothing if it does.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../core/contract/failure';
import { Namespaces } from '../control-plane/namespaces';
import { installPrograms } from '../control-plane/programs';

async function check(): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'cfn-kubernetes-'));
  try {
    await installPrograms();
    await (await Namespaces.create(folder)).stop();
  } catch (error) {
    console.log(messageOf(error));
  } finally {
    await rm(folder, { recursive: true });
  }
}

void check();
