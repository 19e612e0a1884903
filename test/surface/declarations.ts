// Reads the published types as a user's compiler does, with what zod infers written out.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import ts from "typescript";
import manifest from "../../package.json" with { type: "json" };

const root = join(import.meta.dirname, "../..");
const dist = join(root, "dist");
const FLAGS = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

const entries = Object.entries(manifest.exports).flatMap(([subpath, { types }]) =>
  types ? [{ name: join("runledger", subpath), path: join(root, types) }] : [],
);
const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ["lib.es2023.d.ts"], types: ["node"] };
const host = ts.createCompilerHost(options);
// The vendors' types are only named, so that an update of an SDK changes nothing here.
host.fileExists = (path) =>
  !Object.keys(manifest.peerDependencies).some((peer) => path.includes(`/node_modules/${peer}/`)) &&
  ts.sys.fileExists(path);
const program = ts.createProgram(
  entries.map(({ path }) => path),
  options,
  host,
);
const checker = program.getTypeChecker();

const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const exportsOf = (path) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
const isOurs = (symbol) => symbol.declarations?.some((node) => node.getSourceFile().fileName.startsWith(dist)) ?? true;
const isDocumented = (symbol) => symbol.getDocumentationComment(checker).length > 0;
const text = (type, flags = 0) => checker.typeToString(type, undefined, FLAGS | flags);
/** A type that rests on a vendor's comes out as `any`, so it is given as it is written. */
const textOr = (written, type, flags = 0) =>
  written && type.flags & ts.TypeFlags.Any ? written.getText() : text(type, flags);
const signatures = (type) =>
  type.getCallSignatures().map((each) => withAliases(checker.signatureToString(each, undefined, FLAGS), each));
const membersOf = (type) => type.getProperties().filter((member) => isOurs(member) && !member.name.startsWith("#"));

/**
 * The compiler names a generic union that is used with its defaults, as in `NewEvent[]`, only if it was imported from
 * another file. This names it always, so that the snapshot does not depend on how the bundler splits the declarations.
 */
function withAliases(printed, signature) {
  let named = printed;
  const visit = (node) => {
    if (ts.isTypeReferenceNode(node) && !node.typeArguments) {
      const [alias] = resolved(checker.getSymbolAtLocation(node.typeName)).declarations ?? [];
      if (alias?.typeParameters) named = named.replace(`(${text(checker.getTypeFromTypeNode(node))})`, node.getText());
    }
    node.forEachChild(visit);
  };
  signature.declaration?.parameters.forEach(visit);
  return named;
}

function member(symbol) {
  const [node] = symbol.declarations ?? [];
  const readonly = node && (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Readonly || ts.isGetAccessor(node));
  const optional = symbol.flags & ts.SymbolFlags.Optional ? "?" : "";
  const name = `${readonly ? "readonly " : ""}${JSON.stringify(symbol.name)}${optional}`;
  const type = checker.getTypeOfSymbol(symbol);
  if (!(symbol.flags & ts.SymbolFlags.Method)) return `${name}: ${textOr(node?.type, type)};`;
  return signatures(type.getNonNullableType())
    .map((signature) => `${name}${signature};`)
    .join("\n");
}

function declaration(name, symbol) {
  const node = symbol.declarations[0];
  if (ts.isFunctionDeclaration(node))
    return signatures(checker.getTypeOfSymbol(symbol))
      .map((signature) => `function ${name}${signature};`)
      .join("\n");
  if (ts.isVariableDeclaration(node)) return `const ${name}: ${text(checker.getTypeOfSymbol(symbol))};`;
  const head = name + (node.typeParameters ? `<${node.typeParameters.map((each) => each.getText()).join()}>` : "");
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  // Written out, a generic type would be the schemas that it indexes. `RuntimeEvent` shows every payload.
  if (ts.isTypeAliasDeclaration(node) && node.typeParameters) return `type ${head} = ${node.type.getText()};`;
  if (ts.isTypeAliasDeclaration(node))
    return `type ${head} = ${textOr(node.type, type, ts.TypeFormatFlags.InTypeAlias)};`;
  const members = membersOf(type).map(member).sort().join("\n");
  if (!ts.isClassDeclaration(node)) return `interface ${head} {\n${members}\n}`;
  const made = node.members.filter(ts.isConstructorDeclaration).map((each) => each.getText());
  return `class ${head} ${node.heritageClauses?.[0].getText() ?? ""} {\n${made.join("\n")}${members}\n}`;
}

/** The types that no entry point exports, by name. */
function unexported(exported) {
  const files = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(dist));
  const named = (node) =>
    ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isClassDeclaration(node);
  const symbols = files.flatMap((file) =>
    file.statements.filter(named).map((node) => checker.getSymbolAtLocation(node.name)),
  );
  return new Map(symbols.filter((symbol) => !exported.has(symbol)).map((symbol) => [symbol.name, symbol]));
}

/** The compiler orders a union by when it first met each member, which any change elsewhere can alter. */
function withSortedUnions(source) {
  const rewrite = (node, start = node.getStart()) => {
    if (ts.isUnionTypeNode(node))
      return node.types
        .map((each) => rewrite(each))
        .sort()
        .join(" | ");
    let [written, at] = ["", start];
    node.forEachChild((child) => {
      written += source.slice(at, child.getStart()) + rewrite(child);
      at = child.end;
    });
    return written + source.slice(at, node.end);
  };
  return rewrite(ts.createSourceFile("api.d.ts", source, ts.ScriptTarget.Latest, true), 0);
}

/** Every export of every entry point, then the other types that those name. */
export function declarations() {
  const exported = new Set();
  const sections = entries.map(({ name, path }) => {
    const all = exportsOf(path).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const symbol of all) exported.add(resolved(symbol));
    const printed = all.map((symbol) => declaration(symbol.name, resolved(symbol)));
    return `// ${name}\n\n${printed.join("\n\n")}`;
  });
  const others = unexported(exported);
  const reached = new Map();
  const reach = (source) => {
    for (const [name] of source.matchAll(/(?<![\w"'])[A-Z][\w$]*/g)) {
      if (!others.has(name) || reached.has(name)) continue;
      reached.set(name, declaration(name, others.get(name)));
      reach(reached.get(name));
    }
  };
  reach(sections.join("\n"));
  sections.push(
    `// not exported\n\n${[...reached.keys()]
      .sort()
      .map((name) => reached.get(name))
      .join("\n\n")}`,
  );
  // The bundler numbers the names that clash, in an order of its own.
  const source = withSortedUnions(sections.join("\n\n").replace(/(?<=\w)\$\d+| \| undefined(?=;)/g, ""));
  const biome = join(root, "node_modules/.bin/biome");
  return execFileSync(biome, ["format", "--stdin-file-path=api.d.ts"], { cwd: root, input: source, encoding: "utf8" });
}

/** The exports, and the methods of exported classes, that have no doc comment. */
export function undocumented() {
  return entries.flatMap(({ name, path }) =>
    exportsOf(path).flatMap((alias) => {
      const symbol = resolved(alias);
      const members = symbol.flags & ts.SymbolFlags.Class ? membersOf(checker.getDeclaredTypeOfSymbol(symbol)) : [];
      const methods = members.filter(({ flags }) => flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Accessor));
      return [symbol, ...methods].filter((each) => !isDocumented(each)).map((each) => `${name}: ${each.name}`);
    }),
  );
}

/** What an editor shows for a member of an exported interface. */
export function docOf(entry, owner, name) {
  const symbol = exportsOf(entries.find((each) => each.name === entry).path).find((each) => each.name === owner);
  const property = checker.getDeclaredTypeOfSymbol(resolved(symbol)).getProperty(name);
  return ts.displayPartsToString(property.getDocumentationComment(checker));
}
