/** True under `npm run test:long`. Use it to size a sweep: `const seeds = LONG ? 50 : 2`. */
export const LONG = process.env.TEST_TIER === 'long';

/** Like `test` and `describe`, but `npm test` reports them as skipped. */
export const longTest = LONG ? test : test.skip;
export const longDescribe = LONG ? describe : describe.skip;
