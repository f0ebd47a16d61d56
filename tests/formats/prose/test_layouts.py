"""Each layout holds the same two findings, among other things."""

import pytest

from tests.support.reports import read

LAYOUTS = {
    "a comment of Claude's action": """
**Claude finished the task** —— [View job](https://x.example/runs/1)

---
### PR Review
- [x] Read the changed files
- [x] Check for bugs

### Summary
This PR fixes the missing total and adds charging.

### ✅ Strengths
- Good separation in `shop/cart.py:1-20`
- No hardcoded rates

### 🔍 Issues Found

#### 1. **First item skipped** (shop/cart.py:7)
The loop starts at one.

#### 2. **Card is logged** ⚠️
In `shop/pay.py:6-8`:
```python
log.write(card)
```
- Anyone can read it
- It stays for a year

**Recommendation**: Mask it.

### 🔒 Security
- ✅ No SQL injection
- No concerns beyond the above

### Recommendations
**Must fix:**
1. Include the first item
2. Stop logging the card

### Verdict
Not ready, but close.
""",
    "numbered sentences with a link each": """
### Code review

Found 2 issues:

1. The first item is skipped (CLAUDE.md says "sum everything")

https://github.com/acme/shop/blob/0123456789abcdef0123456789abcdef01234567/shop/cart.py#L7-L7

2. The card is logged (bug due to `log.write`)

https://github.com/acme/shop/blob/0123456789abcdef0123456789abcdef01234567/shop/pay.py#L6-L8

🤖 Generated with [Claude Code](https://claude.ai/code)
""",
    "a security review": """
# Vuln 1: Logic: `shop/cart.py:7`

* Severity: Medium
* Description: The first item is skipped.
* Exploit Scenario: A buyer puts the dearest item first.
* Recommendation: Start at zero.

# Vuln 2: Data exposure: `shop/pay.py:6-8`

* Severity: High
* Description: The card is logged.
""",
    "Codex's findings and questions": """
**Findings**
- High: the first item is skipped, so each total is too small. See [cart.py](/w/shop/cart.py#L7)
  and `shop/cart.py:7`.
- Medium – `shop/pay.py:6-8` writes the card to the log.

**Open Questions**
- Should an empty cart be an error?

**Change Summary**
- Adds `total` in `shop/cart.py:5`. I did not run the tests.
""",
    "Codex's review comments": """
The patch breaks totals.

Full review comments:

- [P1] Keep the first item — shop/cart.py:7-7
  The loop starts at one.

- [P2] Stop logging the card — shop/pay.py:6-8
  Anyone can read it.
""",
    "lines under a file's heading": """
# Change summary: adds totals

## File: shop/cart.py
### L7: [HIGH] The first item is skipped.
The loop starts at one.

## File: shop/pay.py
### L6-8: [MEDIUM] The card is logged.
Anyone can read it.
""",
    "items under a file's name": """
Here is my review.

**`shop/cart.py`**
- Line 7: the first item is skipped.
- The docstring is clear.

**`shop/pay.py`**
- **Lines 6-8**: the card goes to the log.
""",
    "files as items": """
## Comments

1. `shop/cart.py`
   - L7: the first item is skipped.
2. `shop/pay.py`
   - L6-L8: the card goes to the log.
""",
    "bold titles": """
## Bugs

**1. The first item is skipped**
`shop/cart.py:7` — the loop starts at one.

Consider `sum`.

**2. The card is logged**

`shop/pay.py:6-8` — anyone can read it.

## What looks good
- The names
""",
    "bold sections": """
**Overall:** a useful change, but not ready.

**Critical**

**First item skipped.** In `shop/cart.py` at line 7 the loop starts at one.

**Minor**

**Card logged** (`shop/pay.py`, lines 6–8): anyone can read it.

**Verdict:** request changes
""",
    "a summary and its details": """
# Review

| ID | Severity | Location | Issue |
|---|---|---|---|
| F-1 | High | `shop/cart.py:7` | Totals too small |
| F-2 | Low | `shop/pay.py:6-8` | Secret in log |

## Details

### F-1: The first item is skipped
The loop starts at one.

### F-2: The card is logged
Anyone can read it.
""",
    "a table for each severity": """
# Review

## Files changed
| File | Description |
|---|---|
| `shop/cart.py` | Adds the total |

## Critical
| # | File | Line | Problem | Fix |
|---|---|---|---|---|
| 1 | `shop/cart.py` | 7 | The first item is skipped | Start at zero |

## Minor
| Where | What |
|---|---|
| `shop/pay.py:6-8` | The card is logged |

## Checks
| Check | Result |
|---|---|
| Tests | ✅ |
""",
    "field tables": """
## Findings

### The first item is skipped
| Field | Value |
|---|---|
| **Severity** | High |
| **File** | `shop/cart.py` |
| **Line** | 7 |

#### Problem
The loop starts at one.
#### Fix
Start at zero.

### The card is logged
| Severity | Location |
|---|---|
| Low | `shop/pay.py:6-8` |

#### Impact
Anyone can read it.
""",
    "labels alone": """
## Issues

**File:** shop/cart.py
**Line:** 7
**Issue:** The first item is skipped.
**Suggestion:** Start at zero.

**File:** shop/pay.py
**Line:** 6-8
**Issue:** The card is logged.
""",
    "records in fences": """
# Code review

```
severity: high
file: shop/cart.py
line: 7
issue: The first item is skipped
suggestion: Start at zero
```

```
severity: low
file: shop/pay.py
line: 6-8
issue: The card is logged
```
""",
    "labels on one line": """
### [H1] The first item is skipped
**Severity:** High | **File:** `shop/cart.py` | **Line:** 7

The loop starts at one.

### [L1] The card is logged
- **Where:** `charge()` in `shop/pay.py` (L6-L8)
- **Why:** Anyone can read it.
""",
    "comments in code": """
## Potential issues

1. **The first item is skipped**
```python
# shop/cart.py:7
for item in items[1:]:
```
Start at zero.

2. **The card is logged**
```6:8:shop/pay.py
log.write(card)
```
""",
    "folds and HTML": """
<!-- review-id: 7 -->
<h2>Code review</h2>
<details open><summary><b>Issues (2)</b></summary>

<details>
<summary>🔴 The first item is skipped <code>shop/cart.py:7</code></summary>

The loop starts at one.
</details>
<details>
<summary><b>The card is logged</b></summary>

**File:** <a href="https://x.example/a/b/blob/main/shop/pay.py#L6-L8">pay.py</a>
</details>
</details>
<details><summary>Files reviewed</summary>

- `shop/cart.py` - missing total added
</details>
""",
    "a terminal's text": """
⏺ I read the diff.

  Overview

  Adds totals and charging.

  Issues

  1. First item skipped (shop/cart.py:7)
  The loop starts at one.
  2. Card logged (shop/pay.py:6-8)
    - Anyone can read it.

  Positives

  - Small functions
""",
    "a second round": """
## Review, round 2

### Previous findings
1. ✅ **Division by zero** (`shop/cart.py:9`) — fixed.
2. ❌ **First item skipped** (`shop/cart.py:7`) — still open.

### New issues
No blocking issues.

#### Nits
- `shop/pay.py:6-8`: the card is logged.
- ~~`shop/pay.py:2`: unused import~~
""",
    "remarks by topic": """
## Code Review

### Correctness
- The rate is applied correctly.
- The loop at `shop/cart.py:7` skips the first item.

### Performance
No concerns.

### Security
**Concern:** `shop/pay.py:6-8` writes the card to the log.

### Test coverage
- Good coverage of the main path
""",
    "severities as items": """
## Review feedback

- **Critical**
  - None
- **Major**
  - The first item is skipped (`shop/cart.py:7`).
- **Minor**
  - The card is logged (`shop/pay.py:6-8`).
- **Good**
  - Short functions.
""",
    "numbered sections": """
# Audit

## 1. Summary
Two faults.

## 2. Correctness
### 2.1 The first item is skipped
`shop/cart.py:7` starts at one.

## 3. Security
### 3.1 Card in the log
The call at `shop/pay.py:6-8` writes it.
### 3.2 Queries ✅
All are parameterised.

## 4. Action items
- [ ] Fix the loop (`shop/cart.py:7`)
- [ ] Mask the card
""",
    "paragraphs": """
I found two problems.

In `shop/cart.py:7` the loop starts at one, so the first item is never added.

`shop/pay.py:6-8` writes the card to the log, where anyone can read it.

Everything else looks fine.
""",
    "lines under severities": """
Critical:
shop/cart.py:7: The first item is skipped

Minor:
shop/pay.py:6-8: The card is logged
""",
    "the place as the title": """
## Findings

### `shop/cart.py:7`
The first item is skipped.

**Fix:** start at zero.

### shop/pay.py (lines 6-8)
- The card is logged.
""",
    "conventional comments": """
## Review
**issue (blocking):** `shop/cart.py:7` skips the first item.

**praise:** short functions.

**suggestion (non-blocking):** mask the card in `shop/pay.py:6-8`.

**question:** why this rate?
""",
    "kinds in bold titles": """
## Review
**Bug: the first item is skipped** (`shop/cart.py:7`)

The loop starts at one.

**Concern: the card is logged**

Anyone can read what `shop/pay.py:6-8` writes.

**Low risk**: the rate is applied correctly.
""",
    "a table that words its details otherwise": """
## Findings
| # | Finding | Location |
|---|---|---|
| 1 | Wrong sum | shop/cart.py:7 |
| 2 | Secret | shop/pay.py:6-8 |

### 1. The first item is skipped
The loop starts at one.

### 2. The card is logged
Anyone can read it.
""",
    "items under a file's label": """
## Issues
**File:** `shop/cart.py`
- Line 7: the first item is skipped.

**File:** `shop/pay.py`
- Lines 6-8: the card is logged.
""",
    "a table for each subject": """
# Review
Several issues came up.

**Review date:** 2026-01-01

## Totals and sums
| # | Risk | Loc | Issue |
|---|---|---|---|
| 1 | 🔴 | `shop/cart.py:7` | The first item is not added |

## Charging and receipts
| # | Risk | Loc | Issue |
|---|---|---|---|
| 2 | 🟡 | `shop/pay.py:6-8` | The card is not masked |
| 3 | ✅ | `shop/pay.py:9` | The receipt is closed |

## Counts
- High: 1
- Low: 1 (nice to have)
""",
    "fences in fences": """
## Issues
### Final total lacks the first item
**Current code (`shop/cart.py:7`):**
```
Say this:
```python
sum(items)
```
```

### The card is logged
At `shop/pay.py:6-8`.

## Performance
**No major performance issues**
- Caching is not needed
""",
    "another language": """
# Revisión

## Problemas

### 1. Se omite el first item
**Archivo:** `shop/cart.py`, línea 7

### 2. La card queda en el registro
**Archivo:** `shop/pay.py:6-8`

## Puntos fuertes
- Funciones cortas
""",
}
WRAPPED = {
    "bare": "{}",
    "introduced": "Sure, here is my review:\n{}\nTell me which to mend.",
    "fenced": "```markdown\n{}\n```",
    "with front matter": "---\ntitle: Review\nfiles:\n  - shop/cart.py\n---\n{}",
}


@pytest.mark.parametrize("wrapped", WRAPPED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_two_findings(layout, wrapped):
    findings = read(WRAPPED[wrapped].format(LAYOUTS[layout])).findings
    assert [one.place.removeprefix("/w/") for one in findings] == [
        "shop/cart.py:7",
        "shop/pay.py:6-8",
    ]
    assert "first item" in findings[0].message.lower()
    assert "card" in findings[1].message.lower() and "first item" not in findings[1].message.lower()
