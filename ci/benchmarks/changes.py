"""Edits of hyperloglog.c as a contributor might make them, for Valkey 9.1.2 and Redis 8.6.3.

Each is a pattern and what takes its place, within one function. They were written by a model.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    # Empty for every match in the file; else for one match, counted from that function's start.
    function: str
    pattern: str
    replacement: str
    match: int = 0

    def apply(self, code: str) -> tuple[str, range]:
        """The new code, and the numbers of the lines that were edited."""
        if not self.function:
            edited, count = re.subn(self.pattern, self.replacement, code)
            if count == 0:
                raise SystemExit(f"the file no longer holds {self.pattern}")
            return edited, range(0)
        head = re.search(rf"^\w[^\n;]*\b{self.function}\([^;{{]*\{{", code, re.MULTILINE)
        matches = (
            list(re.compile(self.pattern, re.DOTALL).finditer(code, head.start())) if head else []
        )
        if len(matches) <= self.match:
            raise SystemExit(f"{self.function} no longer holds {self.pattern}")
        found = matches[self.match]
        new = found.expand(self.replacement)
        before, after = code[: found.start()], code[found.end() :]
        first = before.count("\n") + 1
        if new.strip():
            return before + new + after, range(first, first + new.count("\n") + 1)
        # What was removed has no line, so it is the next one with code that counts.
        skipped = re.match(r"(\s|/\*.*?\*/)*", after, re.DOTALL)
        line = first + (skipped.group().count("\n") if skipped else 0)
        return before + after, range(line, line + 1)


# The two trees reach a value, and signal a change, in different words.
VALUE = r"(objectGetVal\(\w+\)|\w+->ptr)"
SIGNAL = r"(signalModifiedKey|keyModified)\([^;]*;"
UNSHARE = r"\w+ = dbUnshareStringValue\([^;]*;"

MISTAKES = {
    # Vector tails and loads
    "merge-tail-short": Edit("hllMergeDenseAVX2", r"HLL_REGISTERS - 24", "HLL_REGISTERS - 16"),
    "merge-head-short": Edit("hllMergeDenseAVX2", r"i < 8; i\+\+", "i < 6; i++"),
    "merge-loads-past-end": Edit("hllMergeDenseAVX2", r"/ 32 - 1; \+\+i", "/ 32; ++i"),
    "merge-aligned-load": Edit(
        "hllMergeDenseAVX2",
        r"_mm256_loadu_si256\(\(__m256i \*\)r\)",
        "_mm256_load_si256((__m256i *)r)",
    ),
    "merge-narrow-mask": Edit("hllMergeDenseAVX2", r"epi32\(0x00fc0000\)", "epi32(0x007c0000)"),
    "compress-tail-short": Edit(
        "hllDenseCompressAVX2", r"i = HLL_REGISTERS - 32", "i = HLL_REGISTERS - 24"
    ),
    "compress-stores-past-end": Edit("hllDenseCompressAVX2", r"/ 32 - 1; \+\+i", "/ 32; ++i"),
    "histogram-tests-half-a-word": Edit("hllRawRegHisto", r"\*word == 0", "(uint32_t)*word == 0"),
    # Stale pointers
    "add-keeps-header": Edit(
        "pfaddCommand", rf"(    for \(j = 2;.*?)\n    hdr = {VALUE};", r"    hdr = \2;\n\1"
    ),
    "merge-keeps-header": Edit("pfmergeCommand", rf"hdr = {VALUE};(?= */\* o->ptr| */\* \w+)", ""),
    "promotion-keeps-header": Edit(
        "hllSparseSet",
        rf"(?<=/\n)    hdr = {VALUE};(?=\s*/\* We need)",
        "    hdr = (struct hllhdr *)(sparse - HLL_HDR_SIZE);",
    ),
    # Short clears
    "count-clears-short": Edit(
        "pfcountCommand", r"memset\(max, ?0, ?sizeof\(max\)\)", "memset(max, 0, HLL_REGISTERS)"
    ),
    "merge-clears-short": Edit(
        "pfmergeCommand", r"memset\(max, ?0, ?sizeof\(max\)\)", "memset(max, 0, HLL_DENSE_SIZE)"
    ),
    "dense-not-cleared": Edit("hllSparseToDense", r"sdsnewlen\(NULL,", "sdsnewlen(SDS_NOINIT,"),
    "histogram-cleared-short": Edit(
        "hllCount",
        r"int reghisto\[64\] = \{0\};",
        "int reghisto[64]; memset(reghisto, 0, (HLL_Q + 1) * sizeof(int));",
    ),
    # Lost invalidation, unsharing or propagation
    "add-keeps-cache": Edit("pfaddCommand", r"HLL_INVALIDATE_CACHE\(hdr\);", ""),
    "dense-merge-keeps-cache": Edit(
        "pfmergeCommand",
        r"HLL_INVALIDATE_CACHE\(hdr\);",
        "if (!use_dense) HLL_INVALIDATE_CACHE(hdr);",
    ),
    "add-does-not-unshare": Edit("pfaddCommand", UNSHARE, ""),
    "count-does-not-unshare": Edit("pfcountCommand", UNSHARE, ""),
    "dense-merge-not-replicated": Edit(
        "pfmergeCommand", r"server\.dirty\+\+;", "if (!use_dense) server.dirty++;"
    ),
    "add-signals-only-many": Edit("pfaddCommand", SIGNAL, r"if (updated > 1) \g<0>"),
    "merge-sends-no-event": Edit("pfmergeCommand", r"notifyKeyspaceEvent\([^;]*;", ""),
    # Slow paths
    "merge-loses-simd": Edit(
        "hllMergeDense", r"if \(HLL_USE_AVX2\)", "if (HLL_USE_AVX2 && HLL_P > 14)"
    ),
    "count-ignores-cache": Edit(
        "pfcountCommand",
        r"if \(HLL_VALID_CACHE\(hdr\)\) \{",
        "if (HLL_VALID_CACHE(hdr)) { hllCount(hdr, NULL);",
    ),
    "union-is-quadratic": Edit(
        "pfcountCommand",
        r"if \(hllMerge\(registers, ?o\) == C_ERR\)",
        "for (int k = 1; k < j; k++) hllMerge(registers, o);\n            \\g<0>",
    ),
    "add-copies-each-time": Edit(
        "pfaddCommand",
        r"int retval = hllAdd\((\w+),",
        r"zfree(zcalloc(stringObjectLen(\1))); \g<0>",
    ),
}

HARMLESS = {
    "rename-function": [Edit("", r"\bhllSparseSet\b", "hllSparseRaise")],
    "rename-variables": [Edit("", r"\breghisto\b", "histogram"), Edit("", r"\brunlen\b", "run")],
    "rename-counter": [Edit("", r"\bhllCount\b", "hllEstimate")],
    "add-comments": [
        Edit(
            "",
            r"(?m)^(void pf\w+Command)",
            "/* An entry point.\n * See the documentation. */\n\n\\1",
        )
    ],
    "move-function": [
        Edit("", r"(?s)(double hllSigma\(.*?\n\}\n)(.*?)(double hllTau\(.*?\n\}\n)", r"\3\2\1")
    ],
    "extract-helper": [
        Edit(
            "",
            r"(?m)^void pfmergeCommand\(",
            "static void hllMarkStale(struct hllhdr *hdr) {\n"
            "    HLL_INVALIDATE_CACHE(hdr);\n}\n\n\\g<0>",
        ),
        Edit("pfmergeCommand", r"HLL_INVALIDATE_CACHE\(hdr\);", "hllMarkStale(hdr);"),
    ],
    "merge-skips-zero-words": [
        Edit(
            "pfmergeCommand",
            r"if \(max\[j\] == 0\) continue;",
            "uint64_t word = 1;\n if (j % 8 == 0) memcpy(&word, max + j, 8);\n"
            " if (word == 0) { j += 7; continue; }\n \\g<0>",
        )
    ],
    "square-without-pow": [Edit("hllTau", r"pow\(1 - x, 2\)", "((1 - x) * (1 - x))")],
    "magic-by-memcmp": [
        Edit(
            "isHLLObjectOrReply",
            r"hdr->magic\[0\] != 'H'.*?!= 'L'\) goto",
            'memcmp(hdr->magic, "HYLL", 4) != 0) goto',
        )
    ],
    "branchless-merge": [
        Edit(
            "hllMerge",
            r"if \(regval > max\[i\]\) max\[i\] = regval;",
            "max[i] = regval > max[i] ? regval : max[i];",
        )
    ],
}
