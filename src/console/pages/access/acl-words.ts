import type { Acl } from '../../api/types.ts';
import { visible } from '../../ui/format.ts';

/** Turns `DESCRIBE_CONFIGS` into `Describe configs`. */
export const inWords = (name: string): string => name[0]! + name.slice(1).toLowerCase().replaceAll('_', ' ');

function describeResource({ resourceType, resourceName, patternType }: Acl): string {
  const noun = inWords(resourceType).toLowerCase();
  if (resourceType === 'CLUSTER') return 'the cluster';
  if (patternType === 'PREFIXED') return `every ${noun} that begins with ${resourceName}`;
  return resourceName === '*' ? `every ${noun}` : `the ${noun} ${resourceName}`;
}

export function describeAcl(acl: Acl): string {
  const { permission, principal, operation, host } = acl;
  const what = operation === 'ALL' ? 'every operation' : inWords(operation);
  const from = host === '*' ? '' : ` from ${host}`;
  return visible(
    `${permission === 'DENY' ? 'denies' : 'allows'} ${principal} ${what} on ${describeResource(acl)}${from}`,
  );
}
