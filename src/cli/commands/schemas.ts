import { type Command, Option } from 'commander';
import { badSetting } from '../../config/errors.ts';
import type { Streams } from '../../host/output.ts';
import { quote } from '../../host/wording.ts';
import {
  clientCommand,
  listCommand,
  MAX_INT32,
  registryOption,
  versionParser,
  wholeNumberParser,
} from '../client/flags.ts';

const EXAMPLES = `
Examples:
  ottla schemas                                      list the subjects of 127.0.0.1:9092
  ottla schemas --registry https://registry:8081     list the subjects of another registry
  ottla schemas show orders-value --version 2
  ottla schemas register orders-value order.avsc
  ottla schemas register orders-value order.proto --reference shop/money.proto=money
  ottla schemas check orders-value order.avsc        exit with 1 if the subject would refuse it
  ottla schemas delete orders-value`;

type Actions = typeof import('../client/schemas.ts').ACTIONS;

/** A subject's name may hold colons, which mark its context, so the version follows an @. */
function addReference(text: string, earlier: object[] = []): object[] {
  const [, name, subject, version = '-1'] =
    /^([^=]+)=(.+?)(?:@(?:([1-9]\d{0,8})|latest))?$/s.exec(text) ?? [];
  if (subject !== undefined) return [...earlier, { name, subject, version: Number(version) }];
  throw badSetting('--reference takes name=subject or name=subject@version, as in shop.Money=money@2.');
}

function withSchemaFile(command: Command): Command {
  return command
    .argument('<subject>', 'the subject, such as orders-value')
    .argument('<file>', 'the schema, such as order.avsc, order.proto or order.json; - is standard input')
    .option('--type <name>', "AVRO, PROTOBUF or JSON (default: by the file's extension and text)", (text) => {
      if (/^(avro|protobuf|json)$/i.test(text)) return text.toUpperCase();
      throw badSetting(`--type cannot be ${quote(text)}; use AVRO, PROTOBUF or JSON.`);
    })
    .option(
      '--reference <name=subject[@version]>',
      'the registered schema behind a type name, an import or a $ref; repeatable',
      addReference,
    );
}

export function schemasCommand(streams: Streams): Command {
  const action = (name: keyof Actions) =>
    async function (this: Command): Promise<void> {
      const { ACTIONS, runAction } = await import('../client/schemas.ts');
      await runAction(ACTIONS[name], this, streams);
    };
  const schemas = clientCommand('schemas')
    .description("list, show, register, check and delete the schema registry's schemas")
    .addOption(registryOption())
    .addHelpText('afterAll', EXAMPLES);
  listCommand(schemas)
    .description('list the subjects with their latest versions (the default)')
    .action(action('list'));
  schemas
    .command('show')
    .alias('describe')
    .description("print a schema's text, or with --json all that the registry knows of it")
    .argument('[subject]', 'the subject, such as orders-value')
    .option('--version <number>', 'the version to print (default: latest)', versionParser('--version'))
    .addOption(
      new Option('--id <number>', 'print the schema with this id')
        .argParser(wholeNumberParser('--id', 1, MAX_INT32))
        .conflicts('version'),
    )
    .action(action('show'));
  withSchemaFile(schemas.command('register'))
    .description("register a file as the subject's next version, unless the subject has that schema")
    .action(action('register'));
  withSchemaFile(schemas.command('check'))
    .description("check a file against the subject's versions by its compatibility level, and store nothing")
    .action(action('check'));
  schemas
    .command('delete')
    .description('delete a subject or one version; records that were written with it still decode')
    .argument('<subject>', 'the subject, such as orders-value')
    .option('--version <number>', 'delete only this version, which may be latest', versionParser('--version'))
    .option('--permanent', 'delete the ids too, so that records with them no longer decode')
    .action(action('delete'));
  return schemas;
}
