import { inlineCode } from '../../../../core/packaging/inline-code';
import { verifyFunctions } from '../../../../scripts/verify/inlined-code';
import { templateFrom } from '../../../support/template';

const ours = inlineCode(Buffer.from('exports.handler = () => "ours";'));
const other = inlineCode(Buffer.from('exports.handler = () => "other";'));

const lambda = (ZipFile, Handler = 'index.handler') => ({
  Type: 'AWS::Lambda::Function',
  Properties: { Handler, Code: { ZipFile } },
});
const verify = (Resources) => verifyFunctions(templateFrom({ Resources }).template, [ours]);

test('each function gets its own verdict', () => {
  expect(verify({ A: lambda(ours.text), B: lambda(other.text) })).toEqual([
    { matches: true, text: `A: matches this source (SHA-256 ${ours.sha256}).` },
    { matches: false, text: `B: DIFFERS. Its bundle has the SHA-256 ${other.sha256}.` },
  ]);
});

test.each([
  ['another bundle under our checksum', lambda(other.text.replace(other.sha256, ours.sha256)), other.sha256],
  ['a line after the loader', lambda(`${ours.text}more();\n`), 'loader'],
  ['an expression in the payload', lambda(ours.text.replace('\n`', '${more()}\n`')), 'no readable bundle'],
  ['another handler', lambda(ours.text, '/opt/other.handler'), 'handler'],
  ['code built by a function', lambda({ 'Fn::Sub': 'text' }), 'not plain text'],
  ['no function', { Type: 'CfnKubernetes::Provider' }, 'Was it packaged?'],
])('%s does not pass', (_, Provider, cause) => {
  expect(verify({ Provider })).toEqual([{ matches: false, text: expect.stringContaining(cause) }]);
});
