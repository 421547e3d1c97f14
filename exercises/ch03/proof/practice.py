"""`looplab run ch03 --practice`: rules that mend the shop, one function a round."""

from looplab.student.live.shop_rules import one_round

TRY = 'Answer y to each command. To ask for less, give the prompt "Fix change."'

respond = one_round
