import { parseTemplate } from '../../core/cloudformation/template/read';

/** For a template that is already data, such as one that the CDK synthesized. */
export const templateFrom = (data: object, file?: string) => parseTemplate(JSON.stringify(data), file);
