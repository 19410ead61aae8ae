import { type BuiltIns, DESCRIPTOR_PATH, META_PATH } from '../built-ins.ts';
import { Layouts, type MessageLayout } from '../codec/layout.ts';
import { emptyFile } from '../file.ts';
import { LinkedFile, type MessageType } from '../symbols.ts';

/** Gives the layout of a message of `descriptor.proto` by its simple name, with the custom options that `file` can use. */
export function descriptorLayouts(file: LinkedFile, builtIns: BuiltIns): (name: string) => MessageLayout {
  const descriptor = builtIns.file(DESCRIPTOR_PATH)!;
  const layouts = new Layouts(new LinkedFile('', emptyFile(), [builtIns.file(META_PATH)!, file]), {
    hasShortForms: false,
  });
  return (name) => layouts.of(descriptor.findType(name, undefined) as MessageType);
}
