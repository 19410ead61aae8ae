/** The report as JUnit XML: a test suite for each file of scenarios, and a test case for each scenario. */
import { escapeControls } from '../../src/host/wording.ts';
import { fileOf } from '../harness/scenario.ts';
import type { Score } from './score.ts';
import { describeField, describeReason } from './text-report.ts';

type Case = Score['scenarios'][number];

/** XML 1.0 has no way to write most controls, half a surrogate pair, U+FFFE or U+FFFF. */
function xml(text: string): string {
  return escapeControls(text.toWellFormed())
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function verdict(scenario: Case): string {
  const { status, differences } = scenario;
  if (status === 'same') return '';
  if (status !== 'differs') {
    const element = status === 'could not run' ? 'error' : 'skipped';
    return `<${element} message="${xml(describeReason(scenario))}"/>`;
  }
  const lines = differences.map((difference) => xml(`${difference.response}: ${describeField(difference)}`));
  return `<failure message="${xml(describeField(differences[0]!))}">${lines.join('\n')}</failure>`;
}

function counts(cases: readonly Case[]): string {
  const count = (...statuses: Case['status'][]): number =>
    cases.filter(({ status }) => statuses.includes(status)).length;
  const skipped = count('skipped', 'not advertised');
  return `tests="${cases.length}" failures="${count('differs')}" errors="${count('could not run')}" skipped="${skipped}"`;
}

export function formatJunit({ scenarios }: Score): string {
  const suites = [...new Set(scenarios.map(({ name }) => fileOf(name)))].flatMap((file) => {
    const cases = scenarios.filter(({ name }) => fileOf(name) === file);
    return [
      `  <testsuite name="${xml(file)}" ${counts(cases)}>`,
      ...cases.map((each) => {
        const name = xml(each.name.slice(`${file}: `.length));
        return `    <testcase classname="${xml(file)}" name="${name}">${verdict(each)}</testcase>`;
      }),
      '  </testsuite>',
    ];
  });
  const root = `<testsuites name="ottla-compat" ${counts(scenarios)}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...suites, '</testsuites>', ''].join('\n');
}
