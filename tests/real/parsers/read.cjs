// Reads a JSON list of queries on stdin, and prints the comparisons that each is made of, as [field, value].
const ldap = require("ldap-filter");
const lucene = require("lucene");
const soql = require("@jetstreamapp/soql-parser-js");

const chain = (node, read) => (node.left ? [read(node.left), ...(node.right ? chain(node.right, read) : [])] : [read(node)]);

const readers = {
  ldap: (text) => ldap.parse(text).filters.map((one) => [one.attribute, one.type === "equal" ? one.value : null]),
  lucene: (text) => chain(lucene.parse(text), (one) => [one.field, lucene.term.unescape(one.term)]),
  // The parser finds where a literal ends, and leaves its escapes in.
  soql: (text) => chain(soql.parseQuery(text).where, (one) => [one.field, one.value.slice(1, -1).replace(/\\(['\\])/g, "$1")]),
};

const queries = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(queries.map(readers[process.argv[2]])));
