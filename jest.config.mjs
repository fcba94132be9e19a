import process from 'node:process';

const common = {
  testPathIgnorePatterns: process.env.TEST_TIER === 'long' ? [] : ['\\.long\\.test\\.ts$'],
  transform: { '\\.(ts|js)$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2023' } }] },
  moduleNameMapper: { '^virtual:built-in-types$': '<rootDir>/test/support/built-in-types.ts' },
  // These ship only as ES modules, which jest cannot require.
  transformIgnorePatterns: [
    '/node_modules/(?!(@kubernetes/client-node|@exodus/bytes|p-map|p-limit|yocto-queue|https-proxy-agent|agent-base|proxy-agent-negotiate)/)',
  ],
};

export default {
  // Much of an end-to-end test is waiting, so four workers suit even two cores.
  maxWorkers: 4,
  // Each further test at once costs a cold start, and takes processor time from tests that have a deadline.
  maxConcurrency: 3,
  // Longer than the default ServiceTimeout, so that a stuck wait is reported by the handler and not by jest.
  testTimeout: 120_000,
  testSequencer: '<rootDir>/test/support/sequencer.mjs',
  projects: [
    { ...common, displayName: 'unit', roots: ['<rootDir>/test/unit'] },
    {
      ...common,
      displayName: 'e2e',
      roots: ['<rootDir>/test/e2e'],
      globalSetup: '<rootDir>/test/support/global-setup.ts',
      globalTeardown: '<rootDir>/test/support/global-teardown.ts',
      setupFilesAfterEnv: ['<rootDir>/test/support/matchers.ts'],
    },
  ],
};
