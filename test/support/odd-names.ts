/** Ids that something could take for syntax, or for one another. Each is a name of its own. */
export const ODD_NAMES = [
  ...["../../outside", "/tmp/x", "C:\\x", "a/b", "a%2Fb", "a?b=c#d", "a+b", "a b", "a b "],
  ...["'; DROP TABLE sessions; --", '{"a",NULL}', "$1", "a%", "a_b", "a\\", "a*", "1", "1.0", "null"],
  ...["$all", "$$x", "$ce-a", "a-b", "a", "A", "--json", "-h", "__proto__", "constructor"],
  ...["\x1b[2J\x9b", 'x"} 1\nforged{a="', "caf\u00e9", "cafe\u0301", "\ufeffa", "😀"],
];
