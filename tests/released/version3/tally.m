function n = tally(x)
persistent total
if isempty(total)
    total = 0;
end
total = total + sum(sort(x));
n = total;
end
