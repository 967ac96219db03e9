//! Parquet columns of lists of names and of supports, encoded straight from indices.
//!
//! A general writer hashes every name to find its place in the dictionary, which takes several
//! times as long as mining it. Here the indices already are such places.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::bits::vectorized;
use crate::context::Sets;

/// The names along one side of a context.
pub enum Labels {
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

impl Labels {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Integers(names) => names.len(),
            Self::Texts(names) => names.len(),
        }
    }

    /// The schema of a column of lists of these names.
    pub(super) fn field(&self, column: &str) -> String {
        let element = match self {
            Self::Integers(_) => "int64 element",
            Self::Texts(_) => "binary element (STRING)",
        };
        format!(
            "required group {column} (LIST) {{ repeated group list {{ required {element}; }} }}"
        )
    }

    /// Some names in Parquet's plain encoding.
    fn plain(&self, indices: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &index in indices {
            match self {
                Self::Integers(names) => bytes.extend(names[index as usize].to_le_bytes()),
                Self::Texts(names) => {
                    let name = names[index as usize].as_bytes();
                    bytes.extend((name.len() as u32).to_le_bytes());
                    bytes.extend(name);
                }
            }
        }
        bytes
    }
}

#[derive(Default)]
pub(super) struct Encoder {
    /// Each index's place in the dictionary plus one, or 0. Between uses, all are zero.
    codes: Vec<u32>,
    page: Vec<u8>,
}

/// A column chunk and its entry in the footer.
type Encoded = (Bytes, ColumnCloseResult);

impl Encoder {
    pub fn lists(
        &mut self,
        sets: Sets<'_>,
        labels: &Labels,
        leaf: &ColumnDescPtr,
    ) -> Result<Encoded> {
        self.page.clear();
        let n_levels = self.put_levels(sets);
        let used = self.put_codes(sets.items(), labels.len(), true);
        self.chunk(
            &labels.plain(&used),
            used.len(),
            (sets.len(), n_levels),
            None,
            leaf,
        )
    }

    /// Some supports, which are few different numbers and no larger than an index.
    pub fn numbers(&mut self, numbers: &[u64], leaf: &ColumnDescPtr) -> Result<Encoded> {
        let numbers = Vec::from_iter(numbers.iter().map(|&number| number as u32));
        let (least, most) = (numbers.iter()).fold((u32::MAX, 0), |(least, most), &number| {
            (least.min(number), most.max(number))
        });
        self.page.clear();
        let used = self.put_codes(&numbers, most as usize + 1, false);
        let plain = Vec::from_iter(
            used.iter()
                .flat_map(|&number| i64::from(number).to_le_bytes()),
        );
        let range = Statistics::int64(Some(least.into()), Some(most.into()), None, Some(0), false);
        self.chunk(
            &plain,
            used.len(),
            (numbers.len(), numbers.len()),
            Some(range),
            leaf,
        )
    }

    /// One dictionary page, and the data page that was just written.
    fn chunk(
        &self,
        names: &[u8],
        n_names: usize,
        (n_rows, n_levels): (usize, usize),
        statistics: Option<Statistics>,
        leaf: &ColumnDescPtr,
    ) -> Result<Encoded> {
        let mut chunk = TrackedWrite::new(Vec::new());
        let mut pages = SerializedPageWriter::new(&mut chunk);
        let dictionary = Page::DictionaryPage {
            buf: compressed(names)?,
            num_values: n_names as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let dictionary = pages.write_page(CompressedPage::new(dictionary, names.len()))?;
        let data = Page::DataPage {
            buf: compressed(&self.page)?,
            num_values: n_levels as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let data = pages.write_page(CompressedPage::new(data, self.page.len()))?;

        let encodings = [Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY];
        let mut metadata = ColumnChunkMetaData::builder(leaf.clone())
            .set_compression(Compression::SNAPPY)
            .set_encodings(encodings.to_vec())
            .set_num_values(n_levels as i64)
            .set_total_compressed_size((dictionary.compressed_size + data.compressed_size) as i64)
            .set_total_uncompressed_size(
                (dictionary.uncompressed_size + data.uncompressed_size) as i64,
            )
            .set_dictionary_page_offset(Some(dictionary.offset as i64))
            .set_data_page_offset(data.offset as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        let written = ColumnCloseResult {
            bytes_written: dictionary.bytes_written + data.bytes_written,
            rows_written: n_rows as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok((chunk.into_inner()?.into(), written))
    }

    /// Writes the repetition levels, 0 where a list starts, and then the definition levels, 0 for
    /// an empty list. Returns their number.
    fn put_levels(&mut self, sets: Sets<'_>) -> usize {
        let n_levels: usize = sets.iter().map(|set| set.len().max(1)).sum();
        let mut repeats = vec![u8::MAX; n_levels.div_ceil(8)];
        let mut defined = repeats.clone();
        let mut level = 0;
        for set in sets.iter() {
            repeats[level / 8] &= !(1 << (level % 8));
            if set.is_empty() {
                defined[level / 8] &= !(1 << (level % 8));
            }
            level += set.len().max(1);
        }
        for bits in [repeats, defined] {
            let header = packed_run_header(n_levels);
            let n_bytes = (header.len() + bits.len()) as u32;
            self.page.extend(n_bytes.to_le_bytes());
            self.page.extend(header);
            self.page.extend(bits);
        }
        n_levels
    }

    /// Writes each item's code, and returns the items of the dictionary. If runs of items `recur`,
    /// the codes are whole bytes, which Snappy can match from one list to the next.
    fn put_codes(&mut self, items: &[u32], n_labels: usize, recur: bool) -> Vec<u32> {
        if n_labels <= 0x100 && items.len() >= 16 * n_labels {
            vectorized(
                #[inline(always)]
                || put_packed::<1>(&mut self.page, items, |item| item),
            );
            return (0..n_labels as u32).collect();
        }
        if self.codes.len() < n_labels {
            // New zeros cost nothing until they are touched, and few of these are.
            self.codes = vec![0; n_labels];
        }
        let (codes, mut used) = (&mut self.codes[..], Vec::new());
        for &item in items {
            if codes[item as usize] == 0 {
                used.push(item);
                codes[item as usize] = used.len() as u32;
            }
        }
        let code = |item| codes[item as usize] - 1;
        match used.len() {
            0..=0x100 => put_packed::<1>(&mut self.page, items, code),
            n_codes if !recur => put_bits(&mut self.page, items, n_codes, code),
            0x101..=0x1_0000 => put_packed::<2>(&mut self.page, items, code),
            _ => put_packed::<4>(&mut self.page, items, code),
        }
        used.iter().for_each(|&item| codes[item as usize] = 0);
        used
    }
}

#[inline(always)]
fn put_packed<const WIDTH: usize>(page: &mut Vec<u8>, items: &[u32], code: impl Fn(u32) -> u32) {
    page.push(8 * WIDTH as u8);
    if items.is_empty() {
        return;
    }
    page.extend(packed_run_header(items.len()));
    let start = page.len();
    page.resize(start + items.len().next_multiple_of(8) * WIDTH, 0);
    for (slot, &item) in page[start..]
        .as_chunks_mut::<WIDTH>()
        .0
        .iter_mut()
        .zip(items)
    {
        slot.copy_from_slice(&code(item).to_le_bytes()[..WIDTH]);
    }
}

/// Writes codes in as few bits as they need. Snappy soon sees that it cannot shorten those.
fn put_bits(page: &mut Vec<u8>, items: &[u32], n_codes: usize, code: impl Fn(u32) -> u32) {
    let width = (n_codes - 1).ilog2() as usize + 1;
    page.push(width as u8);
    page.extend(packed_run_header(items.len()));
    let (mut next, end) = (page.len(), page.len() + items.len().div_ceil(8) * width);
    page.resize(end + 8, 0);
    let (mut word, mut n_bits) = (0, 0);
    for &item in items {
        word |= u64::from(code(item)) << n_bits;
        n_bits += width;
        page[next..][..8].copy_from_slice(&word.to_le_bytes());
        (next, word, n_bits) = (next + n_bits / 8, word >> (n_bits / 8 * 8), n_bits % 8);
    }
    page.truncate(end);
}

/// The varint that starts a bit-packed run. Runs are padded to groups of eight values.
fn packed_run_header(n_values: usize) -> Vec<u8> {
    let (mut rest, mut bytes) = (n_values.div_ceil(8) << 1 | 1, Vec::new());
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

fn compressed(bytes: &[u8]) -> Result<Bytes> {
    Ok(snap::raw::Encoder::new().compress_vec(bytes)?.into())
}
