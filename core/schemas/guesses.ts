import { messageOf, withRemedy } from '../contract/failure';

/** How the API server, a webhook, a chart's schema and Go's templates refuse a value's type. */
const WRONG_TYPE =
  /expected (string|numeric|bool)|cannot unmarshal|must be (of type|an? (string|number|integer|bool))|got \w+, want|wrong type for value|(incompatible types|invalid type) for comparison|interface conversion/;
const WANTS_TEXT = /(expected|of type|want|must be a) string/;
const WANTS_OTHER = /(expected|of type|want|must be an?) (num|int|float|bool)/;
const MOST_NAMED = 5;

/** A value that looks like a number or a boolean, and whose type neither a template nor a schema has given. */
export interface Guess {
  readonly path: string;
  readonly type: string;
  /** It is text because a parameter or a function gave it, so packaging would not change it. */
  readonly isParameter?: boolean;
}

/** If `error` refuses a type that may have been guessed, its remedy names those guesses in `property` instead. */
export function blamingGuesses(error: unknown, property: string, guesses: readonly Guess[]): unknown {
  const message = messageOf(error);
  const [wantsText, wantsOther] = [WANTS_TEXT.test(message), WANTS_OTHER.test(message)];
  const suspects = guesses.filter(({ type }) => wantsText === wantsOther || wantsText !== (type === 'string'));
  if (suspects.length === 0 || !WRONG_TYPE.test(message)) return error;
  // A chart often keeps a value's keys as the names of fields.
  const words = new Set(message.match(/[\w-]+/g));
  const likeness = ({ path }: Guess): number =>
    path.match(/[a-z][\w-]*/gi)?.filter((key) => words.has(key)).length ?? 0;
  const best = Math.max(...new Set(suspects.map(likeness)));
  const named = suspects.filter((one) => likeness(one) === best);
  const list = named.slice(0, MOST_NAMED).map(({ path, type }) => `${path} for a ${type}`);
  const remedy = named.every(({ isParameter }) => isParameter)
    ? 'For a number, use a parameter of Type: Number in a packaged template. For a boolean, use Fn::If.'
    : `Run "cfn-kubernetes package" on the template, or write ${property} as YAML text: both keep types.`;
  const more = named.length > MOST_NAMED ? ', and more' : '';
  return withRemedy(
    error,
    `CloudFormation sends ${property} as text, and the provider took ${list.join(', ')}${more}. ${remedy}`,
  );
}
