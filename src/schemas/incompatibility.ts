/**
 * Turns a registry's reasons for an incompatibility into sentences. The REST API gives them in Confluent's shape, such as
 * `{errorType:'RULE', description:'...'}`, because tools look for that. Text in any other shape stays as it is.
 */

/** Explains one of the `messages` of a compatibility check. */
export function explainProblem(problem: string): string {
  // Confluent's Avro reasons have a third member, which is not part of the description.
  if (problem.includes("', additionalInfo:'")) return problem;
  return problem
    .replace(/^\{errorType:'(\w+)', description:'([^\n]*?)\.?'\}$/, '$2 ($1).')
    .replace(/^\{oldSchemaVersion: (\d+)\}$/, 'The old schema is version $1.')
    .replace(/^\{compatibility: '(\w+)'\}$/, 'The compatibility level is $1.');
}

/** Explains the message of a refused registration, which ends with the list of those problems. */
export function explainIncompatibility(message: string): string {
  const start = message.indexOf(': [{errorType:');
  if (start < 0 || !message.endsWith('}]')) return message;
  const problems = message
    .slice(start + 3, -1)
    .split(/, (?=\{(?:errorType|oldSchemaVersion|compatibility):)/);
  return [`${message.slice(0, start)}.`, ...problems.map(explainProblem)].join(' ');
}
